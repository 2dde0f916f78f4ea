//! What a run costs in a real repository.

use crate::Workload;

pub const WORKLOADS: &[Workload] = &[];
