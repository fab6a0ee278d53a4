//! Instructions that not every processor has, chosen at run time.

/// Does `work` with the wider vectors and the bit instructions of this processor, if it has them.
///
/// That reaches only code that is inlined into the closure, which must be marked `#[inline(always)]`.
#[inline(always)]
#[allow(unsafe_code, reason = "the compiler cannot know what was detected")]
pub fn with_best_instructions<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        #[inline(never)]
        fn newer<T>(work: impl FnOnce() -> T) -> T {
            work()
        }

        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt")
        {
            // SAFETY: the processor has each feature that the function is compiled for.
            return unsafe { newer(work) };
        }
    }
    any(work)
}

#[inline(never)]
fn any<T>(work: impl FnOnce() -> T) -> T {
    work()
}
