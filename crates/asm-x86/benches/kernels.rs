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
    use swoosh_asm_x86::{Avx2, Avx512, Lanes, Poly, Twiddles, prime};

    /// The kernels modulo a 31-bit prime, at the sizes of `ring-8k` and its proof.
    fn prime_kernels(criterion: &mut Criterion, name: &str, lanes: impl Lanes) {
        const Q: u32 = 2_147_352_577;
        let factor = prime::Factor { value: 3, quotient: 6 };
        let ones = vec![1; 64 * 192];
        let roots = prime::Roots { values: &ones, quotients: &ones };
        let mut low = ones.clone();
        let mut high = ones.clone();
        criterion
            .bench_function(&format!("butterflies 64x192/{name}"), |b| {
                b.iter(|| prime::butterflies(lanes, Q, &mut low, &mut high, black_box(factor)))
            })
            .bench_function(&format!("combine 64x192/{name}"), |b| {
                b.iter(|| prime::combine(lanes, black_box(&mut low[..192]), &ones, 192, &ones[..64]))
            })
            .bench_function(&format!("ntt 8192/{name}"), |b| {
                b.iter(|| prime::ntt(lanes, Q, black_box(&mut low[..8192]), roots))
            })
            .bench_function(&format!("inverse ntt 8192/{name}"), |b| {
                b.iter(|| prime::flipped_inverse_ntt(lanes, Q, black_box(&mut low[..8192]), roots))
            })
            .bench_function(&format!("block sums 8192/{name}"), |b| {
                let written = bytemuck::cast_slice(&high[..8192]);
                b.iter(|| prime::block_sums::<_, 32>(lanes, Q, black_box(&mut low[..256]), &ones[..8192], written))
            });
    }

    pub(super) fn run() {
        let mut criterion = Criterion::default().configure_from_args();
        keccak::Keccak::new().with_backend(Library(&mut criterion));

        let mut states = [[1; 8]; 25];
        if let Some(avx2) = Avx2::detect() {
            prime_kernels(&mut criterion, "avx2", avx2);
            criterion.bench_function("keccak x8/avx2", |b| b.iter(|| avx2.keccak_f(black_box(&mut states))));
            criterion.bench_function("multiply/avx2", |b| b.iter(|| avx2.multiply(black_box(&[1; 4]), &[2; 4])));
        }
        if let Some(avx512) = Avx512::detect() {
            prime_kernels(&mut criterion, "avx512", avx512);
            criterion.bench_function("keccak x8/avx512", |b| b.iter(|| avx512.keccak_f(black_box(&mut states))));
            let twiddles = Twiddles::new(&[[1; 4]; 128], &[[1; 4]; 128], &[[1; 4]; 128], [1; 4]);
            let vectors = vec![Poly::zeroed(); 64];
            let mut poly = Poly::zeroed();
            let mut bytes = [1; 6912];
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
            let permute = B::get_par_f1600();
            let mut states = keccak::ParState1600::<B>::default();
            let batches = 8 / states.len();
            self.0.bench_function("keccak x8/library", |b| {
                b.iter(|| (0..batches).for_each(|_| permute(black_box(&mut states))))
            });
        }
    }
}
