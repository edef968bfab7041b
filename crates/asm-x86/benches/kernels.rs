//! The kernels that this CPU can run, with RustCrypto's Keccak beside ours. None has a running time that depends on its
//! values, so the inputs are constants.

fn main() {
    #[cfg(target_arch = "x86_64")]
    x86::run();
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::hint::black_box;

    use bytemuck::Zeroable;
    use criterion::Criterion;
    use swoosh_asm_x86::{Avx2, Avx512, Poly, Twiddles};

    /// The kernels that both tokens have, at the sizes of a proof for one side.
    macro_rules! common {
        ($criterion:ident, $name:literal, $token:ident) => {
            let (mut states, mut line) = ([[1; 8]; 25], [0; 192]);
            let (mut low, mut high) = (vec![1; 64 * 192], vec![2; 64 * 192]);
            $criterion
                .bench_function(concat!("keccak x8/", $name), |b| b.iter(|| $token.keccak_f(black_box(&mut states))))
                .bench_function(concat!("butterflies 64x192/", $name), |b| {
                    b.iter(|| $token.butterflies(&mut low, &mut high, black_box(3)))
                })
                .bench_function(concat!("combine 64x192/", $name), |b| {
                    b.iter(|| $token.combine(black_box(&mut line), &low, 192, &high[..64]))
                });
        };
    }

    pub(super) fn run() {
        let mut criterion = Criterion::default().configure_from_args();
        keccak::Keccak::new().with_backend(Library(&mut criterion));

        if let Some(avx2) = Avx2::detect() {
            common!(criterion, "avx2", avx2);
            criterion.bench_function("multiply/avx2", |b| b.iter(|| avx2.multiply(black_box(&[1; 4]), &[2; 4])));
        }
        if let Some(avx512) = Avx512::detect() {
            common!(criterion, "avx512", avx512);
            let twiddles = Twiddles::new(&[[1; 4]; 128], &[[1; 4]; 128], &[[1; 4]; 128], [1; 4]);
            let (vectors, mut poly, mut bytes) = (vec![Poly::zeroed(); 64], Poly::zeroed(), [1; 6912]);
            let terms: Vec<_> = vectors[..32].iter().zip(&vectors[32..]).collect();
            criterion
                .bench_function("unpack/avx512", |b| b.iter(|| avx512.unpack(black_box(&mut poly), &bytes)))
                .bench_function("pack/avx512", |b| b.iter(|| avx512.pack(black_box(&mut bytes), &poly)))
                .bench_function("ntt/avx512", |b| b.iter(|| avx512.ntt(black_box(&mut poly), &twiddles)))
                .bench_function("inverse ntt/avx512", |b| {
                    b.iter(|| avx512.inverse_ntt(black_box(&mut poly), &twiddles))
                })
                .bench_function("paired product/avx512", |b| {
                    b.iter(|| avx512.paired_product(black_box(&mut poly), &terms, &twiddles))
                })
                .bench_function("inner product/avx512", |b| {
                    b.iter(|| avx512.inner_product(black_box(&mut poly), &terms, &twiddles))
                });
        }
        criterion.final_summary();
    }

    /// Eight permutations, as many at a time as the library does on this CPU.
    struct Library<'a>(&'a mut Criterion);

    impl keccak::BackendClosure for Library<'_> {
        fn call_once<B: keccak::Backend>(self) {
            let (permute, mut states) = (B::get_par_f1600(), keccak::ParState1600::<B>::default());
            let batches = 8 / states.len();
            self.0.bench_function("keccak x8/library", |b| {
                b.iter(|| (0..batches).for_each(|_| permute(black_box(&mut states))))
            });
        }
    }
}
