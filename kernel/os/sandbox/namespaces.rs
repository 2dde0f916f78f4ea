//! The user, network and mount namespaces that sandboxed children share.

use std::fs::{self, File};
use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};

use nix::errno::Errno;
use nix::sched::{self, CloneFlags};
use nix::sys::signal::{SigSet, SigmaskHow};
use nix::sys::wait::{WaitPidFlag, waitpid};

use super::mounts;

const HELPER_STACK_BYTES: usize = 256 << 10;

#[derive(Debug)]
pub struct Namespaces {
    user: File,
    network: File,
    mounts: File,
    /// A folder is overlaid once for all children, since two overlays can't share their storage.
    overlaid: Mutex<Vec<PathBuf>>,
}

impl Namespaces {
    /// A shell makes them, and waits until we hold them. Only from outside can root's ids all be mapped.
    pub fn new() -> io::Result<Self> {
        let make = || {
            sched::unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNET | CloneFlags::CLONE_NEWNS)?;
            raise_loopback()
        };
        let mut command = Command::new("/bin/sh");
        command.env_clear().stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // SAFETY: `make` only makes system calls. It neither allocates nor takes a lock.
        let mut maker = unsafe { command.pre_exec(make) }.spawn()?;
        let held = Self::hold(&format!("/proc/{}", maker.id()));
        // That closes its input, which ends it.
        _ = maker.wait();
        held
    }

    fn hold(process: &str) -> io::Result<Self> {
        // SAFETY: neither call takes an argument.
        let own_ids = unsafe { [("uid_map", libc::geteuid()), ("gid_map", libc::getegid())] };
        for (map, own) in own_ids {
            let path = format!("{process}/{map}");
            // Root works on other users' files too. Anyone else may map only their own id.
            if fs::write(&path, unchanged(&fs::read_to_string(format!("/proc/self/{map}"))?)).is_err() {
                fs::write(format!("{process}/setgroups"), "deny")?;
                fs::write(&path, format!("{own} {own} 1"))?;
            }
        }
        let open = |kind| File::open(format!("{process}/ns/{kind}"));
        Ok(Self {
            user: open("user")?,
            network: open("net")?,
            mounts: open("mnt")?,
            overlaid: Mutex::default(),
        })
    }

    /// Moves this process in, which must have one thread. `mounts` may stand for the shared ones.
    pub(super) fn join(&self, mounts: Option<&File>, keeps_network: bool) -> io::Result<()> {
        sched::setns(&self.user, CloneFlags::CLONE_NEWUSER)?;
        if !keeps_network {
            sched::setns(&self.network, CloneFlags::CLONE_NEWNET)?;
        }
        Ok(sched::setns(mounts.unwrap_or(&self.mounts), CloneFlags::CLONE_NEWNS)?)
    }

    /// Does `work` in there. A socket that it opens belongs to the private loopback from then on.
    ///
    /// A process with several threads can't enter. So a helper process does, which shares our memory and our
    /// descriptors, while this thread stands still.
    pub fn inside<T>(&self, work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        let (mut work, mut outcome) = (Some(work), None);
        let helper = Box::new(|| {
            outcome = work.take().map(|work| self.join(None, false).and_then(|()| work()));
            0
        });
        let sharing = CloneFlags::CLONE_VM | CloneFlags::CLONE_FILES | CloneFlags::CLONE_VFORK;
        // Ctrl+C reaches the helper too, and must not end it while it holds a lock of ours.
        let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
        // SAFETY: the helper stands in for this thread, whose thread-local data it uses, until it has exited.
        // No work recurses, so the stack is ample.
        let started = unsafe { sched::clone(helper, &mut vec![0; HELPER_STACK_BYTES], sharing, None) };
        _ = started.map(|id| waitpid(id, Some(WaitPidFlag::__WCLONE)));
        mask.thread_set_mask()?;
        started?;
        outcome.unwrap_or_else(|| Err(io::Error::other("the sandbox's helper was killed")))
    }

    /// Call it `inside`.
    pub(super) fn add_overlays(&self, overlays: &[(PathBuf, PathBuf)]) -> io::Result<()> {
        let mut overlaid = self.overlaid.lock().unwrap_or_else(PoisonError::into_inner);
        for (folder, storage) in overlays {
            if !overlaid.contains(folder) {
                mounts::overlay(folder, storage).map_err(super::linux::at(folder))?;
                overlaid.push(folder.clone());
            }
        }
        Ok(())
    }
}

/// A map under which each id that `ours` has stays what it is.
fn unchanged(ours: &str) -> String {
    let words = Vec::from_iter(ours.split_whitespace());
    words.chunks_exact(3).map(|range| format!("{0} {0} {1}\n", range[0], range[2])).collect()
}

fn raise_loopback() -> io::Result<()> {
    let any_socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
    // SAFETY: all zeroes is a valid `ifreq`.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
    request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
    // SAFETY: the call reads one `ifreq`.
    Errno::result(unsafe {
        libc::ioctl(any_socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const request)
    })?;
    Ok(())
}
