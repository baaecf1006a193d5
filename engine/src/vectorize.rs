//! Runs plain loops with the vectors that the processor has.

/// The widest vectors that can be used here.
#[inline]
pub fn detected() -> pulp::Arch {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if let Some(narrower) = x86::without_avx512() {
        return narrower;
    }
    pulp::Arch::new()
}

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
        return pulp::Simd::vectorize(avx512, x86::WithAvx2(work, *avx512));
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

#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod x86 {
    use pulp::{Arch, Simd, WithSimd, x86::V3};

    // Without `std`, pulp asks only the processor. These also ask whether the operating system has
    // turned the vectors on.
    cpufeatures::new!(avx2, "avx2");
    cpufeatures::new!(avx512, "avx512f");

    /// What is left, if AVX-512 cannot be used.
    #[inline]
    pub fn without_avx512() -> Option<Arch> {
        let narrower = || V3::try_new().filter(|_| avx2::get()).map_or(Arch::Scalar, Arch::V3);
        (!avx512::get()).then(narrower)
    }

    /// Work that takes the vectors of AVX2, whichever it is compiled for.
    pub struct WithAvx2<W>(pub W, pub V3);

    impl<W: WithSimd> WithSimd for WithAvx2<W> {
        type Output = W::Output;

        #[inline(always)]
        fn with_simd<S: Simd>(self, _: S) -> W::Output {
            self.0.with_simd(self.1)
        }
    }
}
