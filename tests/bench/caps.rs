//! Large work under a memory cap of 32 MiB.

use crate::Workload;

pub const WORKLOADS: &[Workload] = &[];
