//! Settings for the C library's allocator.

/// Has glibc keep freed buffers for the next batch. Left alone it hands them back to the kernel, and faulting them in
/// again takes up to a fifth of a job. Jobs that hold records do without, as it raises their peak.
#[allow(unsafe_code, reason = "the allocator has only a C interface")]
pub fn keep_freed_buffers() {
    // SAFETY: these only set two numbers, under the allocator's own lock.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        // Each thread may keep this much.
        libc::mallopt(
            libc::M_TRIM_THRESHOLD,
            ((32 << 20) / seqfile_toolkit::stream::threads()).max(2 << 20) as i32,
        );
    }
}
