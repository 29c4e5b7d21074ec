//! A board that differs from the host in the last bit of one value.

pub fn run<T: microbayes::Real>(report: &mut crate::Report) -> crate::Outcome {
    for step in 1..=3 {
        report.next_step();
        let flipped = u64::from(cfg!(target_os = "none") && step == 2);
        report.float("half", T::from_bits(T::HALF.to_bits() ^ flipped));
    }
    Ok(())
}
