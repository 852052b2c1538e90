/// Starts loading an item into the cache. An index past the end is harmless.
#[inline]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    let address = items.as_ptr().wrapping_add(index);
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    #[expect(
        unsafe_code,
        reason = "long searches wait mostly for memory, and take a quarter less time with this"
    )]
    // SAFETY: a prefetch reads nothing and never faults, whatever the address, and SSE is enabled.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}
