//! Runs plain loops with the vectors that the processor has.

/// `work` must be marked `#[inline(always)]`, as must all that it calls in its loops.
///
/// pulp takes closures too, but calls them through a function that is compiled without vectors.
#[inline(always)]
pub fn vectorize(processor: pulp::Arch, work: impl FnMut()) {
    processor.dispatch(Work(work));
}

/// The same for `work` that names its vectors, and has only four numbers for each. AVX-512 still
/// serves for its other loops.
#[inline(always)]
pub fn with_short_vectors(processor: pulp::Arch, work: impl pulp::WithSimd<Output = ()>) {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if let pulp::Arch::V4(avx512) = processor {
        return pulp::Simd::vectorize(avx512, WithOther(work, *avx512));
    }
    processor.dispatch(work);
}

struct Work<F>(F);

impl<F: FnMut()> pulp::WithSimd for Work<F> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(mut self, _: S) {
        (self.0)();
    }
}

/// Work that takes these vectors, whichever it is compiled for.
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
struct WithOther<W>(W, pulp::x86::V3);

#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
impl<W: pulp::WithSimd> pulp::WithSimd for WithOther<W> {
    type Output = W::Output;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> W::Output {
        self.0.with_simd(self.1)
    }
}
