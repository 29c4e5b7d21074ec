//! The bound on memory. It is alone in its binary, because it counts every allocation.

use microbayes_diagnostics::Summary;
use peak_alloc::PeakAlloc;
use rand_core::Rng;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

#[test]
fn a_summary_takes_at_most_three_times_its_draws_on_any_number_of_threads() {
    const DRAWS: usize = 1 << 19;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(16).build().unwrap();
    let mut rng = rand_pcg::Pcg32::new(1, 1);
    // A drift never decorrelates, so it takes the largest FFTs.
    let drifting: Vec<f64> =
        (0..DRAWS).map(|step| step as f64 * 1e4 + f64::from(rng.next_u32())).collect();
    for (parameters, chains) in [(1, 1), (2, 1), (4, 4)] {
        let chains: Vec<&[f64]> = drifting.chunks(DRAWS / chains).collect();
        let before = HEAP.current_usage();
        HEAP.reset_peak_usage();
        let summary = pool.install(|| Summary::new(vec![("x", &chains[..]); parameters]));
        assert!(summary.parameters[0].ess_bulk.unwrap() < 20.0);
        let size = parameters * size_of_val(&drifting[..]);
        let times = (size + HEAP.peak_usage() - before) as f64 / size as f64;
        assert!(times <= 3.0, "{times} times, for {parameters} parameters");
    }
}
