//! Extended attributes, which also hold access lists and security labels.

use std::ffi::{CStr, c_void};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

/// macOS has the same calls with a position and options at the end.
macro_rules! call {
    ($function:ident($($argument:expr),*) $(, $on_macos:expr)*) => {{
        #[cfg(target_os = "macos")]
        let result = libc::$function($($argument),* $(, $on_macos)*);
        #[cfg(not(target_os = "macos"))]
        let result = libc::$function($($argument),*);
        result
    }};
}

/// Gives `to` exactly the attributes of `from`, or fails.
pub fn copy(from: &File, to: &File) -> io::Result<()> {
    let wanted = list(from)?;
    for name in names(&wanted) {
        let value = get(from, name)?;
        // A label that is right already may be one that we have no right to set.
        if get(to, name).ok().as_ref() != Some(&value) {
            set(to, name, &value)?;
        }
    }
    // A new file inherits its folder's default access list.
    if names(&list(to)?).any(|name| names(&wanted).all(|other| other != name)) {
        return Err(io::Error::other("the new file has attributes of its own"));
    }
    Ok(())
}

fn names(list: &[u8]) -> impl Iterator<Item = &CStr> {
    list.split_inclusive(|&byte| byte == 0).filter_map(|name| CStr::from_bytes_with_nul(name).ok())
}

fn list(file: &File) -> io::Result<Vec<u8>> {
    // SAFETY: `fetch` passes a buffer with room for `size` bytes.
    match fetch(|buffer, size| unsafe { call!(flistxattr(file.as_raw_fd(), buffer.cast(), size), 0) }) {
        Err(error) if error.raw_os_error() == Some(libc::ENOTSUP) => Ok(Vec::new()),
        result => result,
    }
}

pub fn get(file: &File, name: &CStr) -> io::Result<Vec<u8>> {
    // SAFETY: `name` ends in NUL, and `fetch` passes a buffer with room for `size` bytes.
    fetch(|buffer, size| unsafe { call!(fgetxattr(file.as_raw_fd(), name.as_ptr(), buffer, size), 0, 0) })
}

pub fn set(file: &File, name: &CStr, value: &[u8]) -> io::Result<()> {
    let (name, bytes) = (name.as_ptr(), value.as_ptr().cast());
    // SAFETY: `name` ends in NUL, and `bytes` is readable for the length given.
    let result = unsafe { call!(fsetxattr(file.as_raw_fd(), name, bytes, value.len(), 0), 0) };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Calls `read` once to learn the size, and again for the bytes.
fn fetch(read: impl Fn(*mut c_void, usize) -> isize) -> io::Result<Vec<u8>> {
    let length = |result| usize::try_from(result).map_err(|_| io::Error::last_os_error());
    let mut buffer = vec![0u8; length(read(std::ptr::null_mut(), 0))?];
    let filled = length(read(buffer.as_mut_ptr().cast(), buffer.len()))?;
    buffer.truncate(filled);
    Ok(buffer)
}
