//! Settings for glibc's allocator. With any other they do nothing.

use seqfile_toolkit::stream;

/// For jobs that stream: keeps freed buffers for the next batch. Left alone, glibc hands them back to the kernel, and
/// faulting them in again takes up to a fifth of the job.
pub fn keep_freed_buffers() {
    set(Setting::LeastMapped, 4 << 20);
    // Each thread may keep this much.
    set(Setting::MostKept, ((32 << 20) / stream::threads()).max(2 << 20));
}

/// For jobs that hold records: what one thread frees is there for the others, which keeps the peak low.
pub fn share_freed_buffers() {
    set(Setting::MostArenas, 2 + stream::threads() / 32);
}

enum Setting {
    LeastMapped,
    MostKept,
    MostArenas,
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "the allocator has only a C interface")]
fn set(setting: Setting, value: usize) {
    let parameter = match setting {
        Setting::LeastMapped => libc::M_MMAP_THRESHOLD,
        Setting::MostKept => libc::M_TRIM_THRESHOLD,
        Setting::MostArenas => libc::M_ARENA_MAX,
    };
    // SAFETY: this only sets a number, under the allocator's own lock.
    unsafe { libc::mallopt(parameter, value as i32) };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn set(_setting: Setting, _value: usize) {}
