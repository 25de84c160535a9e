//! How an enclosure's first process answers Rota: with a descriptor, or with the number of an error.
//!
//! Nothing here allocates, since one end is a fork that never calls `exec`.

use std::io;
use std::mem::zeroed;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};

use libc::{c_int, c_uint, cmsghdr, iovec, msghdr};

use super::checked;

/// Room for a control message with one descriptor, aligned as its header has to be.
type Control = [cmsghdr; 2];

const DESCRIPTOR_BYTES: c_uint = size_of::<RawFd>() as c_uint;

pub(super) fn answer(line: BorrowedFd, answer: io::Result<OwnedFd>) -> io::Result<()> {
    let mut error: c_int = answer.as_ref().map_or_else(|cause| cause.raw_os_error().unwrap_or(libc::EIO), |_| 0);
    // SAFETY: all zeros is a valid value of these C structs, and `control` has room for what is put in it.
    unsafe {
        let mut control: Control = zeroed();
        let mut content = iovec { iov_base: (&raw mut error).cast(), iov_len: size_of::<c_int>() };
        let mut message = message(&mut content);
        if let Ok(descriptor) = &answer {
            message.msg_control = control.as_mut_ptr().cast();
            message.msg_controllen = libc::CMSG_SPACE(DESCRIPTOR_BYTES) as _;
            let header = libc::CMSG_FIRSTHDR(&raw const message);
            (*header).cmsg_level = libc::SOL_SOCKET;
            (*header).cmsg_type = libc::SCM_RIGHTS;
            (*header).cmsg_len = libc::CMSG_LEN(DESCRIPTOR_BYTES) as _;
            libc::CMSG_DATA(header).cast::<RawFd>().write_unaligned(descriptor.as_raw_fd());
        }
        checked(libc::sendmsg(line.as_raw_fd(), &raw const message, libc::MSG_NOSIGNAL)).map(drop)
    }
}

/// Blocks until the answer comes.
pub(super) fn receive(line: BorrowedFd) -> io::Result<OwnedFd> {
    let mut error: c_int = 0;
    // SAFETY: as above. The kernel has just made the descriptor that is taken over, so it has no other owner.
    unsafe {
        let mut control: Control = zeroed();
        let mut content = iovec { iov_base: (&raw mut error).cast(), iov_len: size_of::<c_int>() };
        let mut message = message(&mut content);
        message.msg_control = control.as_mut_ptr().cast();
        message.msg_controllen = size_of::<Control>() as _;
        let length = loop {
            match checked(libc::recvmsg(line.as_raw_fd(), &raw mut message, libc::MSG_CMSG_CLOEXEC)) {
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                received => break received?,
            }
        };
        let header = libc::CMSG_FIRSTHDR(&raw const message);
        match error {
            _ if length == 0 => Err(io::ErrorKind::UnexpectedEof.into()),
            // The kernel drops a descriptor for which the receiver has no room.
            0 if header.is_null() => Err(io::Error::from_raw_os_error(libc::EMFILE)),
            0 => Ok(OwnedFd::from_raw_fd(libc::CMSG_DATA(header).cast::<RawFd>().read_unaligned())),
            _ => Err(io::Error::from_raw_os_error(error)),
        }
    }
}

fn message(content: &mut iovec) -> msghdr {
    // SAFETY: all zeros is a valid `msghdr`.
    let mut message: msghdr = unsafe { zeroed() };
    message.msg_iov = content;
    message.msg_iovlen = 1;
    message
}
