//! A seccomp filter for what Landlock does not cover: which sockets may be made, and changes to metadata.

use std::io::{self, ErrorKind};

use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_LD, BPF_RET, BPF_W, sock_filter};
use nix::errno::Errno;

use super::Sandbox;

/// `AUDIT_ARCH_*`. All of these are little-endian, so an argument's low half comes first.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xC000_003E)
} else if cfg!(all(target_arch = "aarch64", target_endian = "little")) {
    Some(0xC000_00B7)
} else if cfg!(all(target_arch = "arm", target_endian = "little")) {
    Some(0x4000_0028)
} else {
    None
};
/// From here on, numbers belong to x32, a second set of calls under the same architecture.
const FOREIGN_CALLS: u32 = 0x4000_0000;
const SOCKET_TYPE_MASK: u32 = 0xf;

#[rustfmt::skip]
const METADATA_CALLS: &[libc::c_long] = &[
    libc::SYS_fchmod, libc::SYS_fchmodat, libc::SYS_fchown, libc::SYS_fchownat, libc::SYS_utimensat,
    libc::SYS_setxattr, libc::SYS_lsetxattr, libc::SYS_fsetxattr,
    libc::SYS_removexattr, libc::SYS_lremovexattr, libc::SYS_fremovexattr,
    // fchmodat2, setxattrat, removexattrat and file_setattr, which have one number on all processors.
    452, 463, 466, 469,
];
#[cfg(target_arch = "x86_64")]
const OLD_METADATA_CALLS: &[libc::c_long] = &[
    libc::SYS_chmod,
    libc::SYS_chown,
    libc::SYS_lchown,
    libc::SYS_utime,
    libc::SYS_utimes,
    libc::SYS_futimesat,
];
#[cfg(target_arch = "arm")]
#[rustfmt::skip]
const OLD_METADATA_CALLS: &[libc::c_long] = &[
    libc::SYS_chmod, libc::SYS_chown, libc::SYS_lchown, libc::SYS_utimes, libc::SYS_futimesat,
    libc::SYS_chown32, libc::SYS_lchown32, libc::SYS_fchown32,
    // utimensat_time64
    412,
];
#[cfg(not(any(target_arch = "x86_64", target_arch = "arm")))]
const OLD_METADATA_CALLS: &[libc::c_long] = &[];

/// Offsets in `seccomp_data`.
const NUMBER: u32 = 0;
const ARCH: u32 = 4;
const FIRST_ARGUMENT: u32 = 16;
const SECOND_ARGUMENT: u32 = 24;

const ALLOW: sock_filter = step(BPF_RET, libc::SECCOMP_RET_ALLOW);
const REFUSE: sock_filter = step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EACCES as u32);
const ABSENT: sock_filter = step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32);

pub struct Filter(Vec<sock_filter>);

impl Filter {
    /// A Unix socket can lead to Docker or the session bus, so it is allowed only where Landlock guards it.
    pub fn new(sandbox: &Sandbox, unix_sockets: bool) -> io::Result<Self> {
        let architecture = ARCHITECTURE.ok_or_else(|| {
            io::Error::new(ErrorKind::Unsupported, "the sandbox needs an x86-64 or ARM processor")
        })?;
        let mut families = vec![libc::AF_NETLINK];
        let mut pairs = vec![libc::SOCK_STREAM, libc::SOCK_SEQPACKET];
        if sandbox.network || sandbox.namespaces.is_some() {
            families.extend([libc::AF_INET, libc::AF_INET6]);
        }
        if unix_sockets {
            families.push(libc::AF_UNIX);
            // A pair of datagram sockets can send to any address.
            pairs.push(libc::SOCK_DGRAM);
        }

        let refused = METADATA_CALLS.iter().chain(OLD_METADATA_CALLS).filter(|_| sandbox.keeps_metadata);
        let native_calls = [
            vec![load(NUMBER)],
            when(BPF_JGE, FOREIGN_CALLS, &[ABSENT]),
            // Its operations, which include making a socket, pass no filter.
            when(BPF_JEQ, libc::SYS_io_uring_setup as u32, &[ABSENT]),
            when(BPF_JEQ, libc::SYS_socket as u32, &only(FIRST_ARGUMENT, u32::MAX, &families)),
            when(BPF_JEQ, libc::SYS_socketpair as u32, &only(SECOND_ARGUMENT, SOCKET_TYPE_MASK, &pairs)),
            refused.flat_map(|&call| when(BPF_JEQ, call as u32, &[REFUSE])).collect(),
            vec![ALLOW],
        ];
        Ok(Self(
            [vec![load(ARCH)], when(BPF_JEQ, architecture, &native_calls.concat()), vec![ABSENT]].concat(),
        ))
    }

    pub fn enforce(&self) -> io::Result<()> {
        let program = libc::sock_fprog { len: self.0.len() as u16, filter: self.0.as_ptr().cast_mut() };
        let mode = libc::SECCOMP_MODE_FILTER as usize;
        // SAFETY: `program` points at `len` steps, which the kernel only copies.
        Errno::result(unsafe { libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const program) })?;
        Ok(())
    }
}

const fn step(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

fn load(offset: u32) -> sock_filter {
    step(BPF_LD | BPF_W | BPF_ABS, offset)
}

/// Runs `body` if the loaded value passes the test, and else skips it.
fn when(test: u32, value: u32, body: &[sock_filter]) -> Vec<sock_filter> {
    [&[sock_filter { jf: body.len() as u8, ..step(BPF_JMP | test, value) }], body].concat()
}

/// Allows the call for these values of an argument, and refuses it for all others.
fn only(argument: u32, mask: u32, values: &[i32]) -> Vec<sock_filter> {
    let allowed = values.iter().flat_map(|&value| when(BPF_JEQ, value as u32, &[ALLOW]));
    [load(argument), step(BPF_ALU | BPF_AND, mask)].into_iter().chain(allowed).chain([REFUSE]).collect()
}
