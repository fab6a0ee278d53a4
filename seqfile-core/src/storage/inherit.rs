//! What a local file or folder takes over from the one that it replaces.

use std::fs::{self, File};
use std::path::Path;

use crate::Result;

/// Gives `new` the owner, the group, the extended attributes and the mode of `old`.
///
/// If that cannot be done, it is an error where `must_keep_all`, and else `new` gets fewer rights.
#[cfg(unix)]
pub(super) fn inherit(new: &File, old: &Path, must_keep_all: bool) -> Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    let was = fs::metadata(old)?;
    let is = new.metadata()?;
    let keep = |what: &str, outcome: std::io::Result<()>| match outcome {
        Err(error) if must_keep_all => Err(crate::Error::from(error)
            .context(format_args!("it cannot keep its {what}"))
            .hint("run this as its owner, or as root")),
        outcome => Ok(outcome.is_ok()),
    };
    if was.uid() != is.uid() {
        keep("owner", fchown(new, Some(was.uid()), None))?;
    }
    let has_group = was.gid() == is.gid() || keep("group", fchown(new, None, Some(was.gid())))?;
    // With an ACL, the group's bits stand for all that it names.
    let has_acl = keep("extended attributes", attributes::copy(old, new))?;

    let mode = if has_group && has_acl { was.mode() } else { super::without_group_privileges(was.mode()) };
    Ok(new.set_permissions(fs::Permissions::from_mode(mode))?)
}

#[cfg(not(unix))]
pub(super) fn inherit(new: &File, old: &Path, _must_keep_all: bool) -> Result<()> {
    Ok(new.set_permissions(fs::metadata(old)?.permissions())?)
}

#[cfg(target_os = "linux")]
mod attributes {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    use rustix::fs::{XattrFlags, fgetxattr, fremovexattr, fsetxattr, getxattr, listxattr};
    use rustix::io::Errno;

    /// Linux's limit on a value, and on a list of names.
    const MAX_SIZE: usize = 64 << 10;

    pub fn copy(old: &Path, new: &File) -> io::Result<()> {
        let [mut names, mut wanted, mut found] = [(); 3].map(|()| vec![0; MAX_SIZE]);
        let length = match listxattr(old, &mut names[..]) {
            Err(Errno::NOTSUP) => return Ok(()),
            length => length?,
        };
        // The folder's default ACL may name people whom the old file did not.
        let _ = fremovexattr(new, "system.posix_acl_access");

        for name in names[..length].split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
            let length = getxattr(old, name, &mut wanted[..])?;
            // A security label is often the same, and may not be set even so.
            if fgetxattr(new, name, &mut found[..]) != Ok(length) || found[..length] != wanted[..length] {
                fsetxattr(new, name, &wanted[..length], XattrFlags::empty())?;
            }
        }
        Ok(())
    }
}

#[cfg(all(unix, not(target_os = "linux")))]
mod attributes {
    pub fn copy(_old: &std::path::Path, _new: &std::fs::File) -> std::io::Result<()> {
        Ok(())
    }
}
