/// The value that `percent` of the values lie below: 50 gives the median. No values give the default.
pub fn percentile<T: Ord + Default + Copy>(
    values: impl IntoIterator<Item = T>,
    percent: usize,
) -> T {
    let mut values: Vec<_> = values.into_iter().collect();
    let Some(last) = values.len().checked_sub(1) else { return T::default() };
    let rank = (values.len() * percent.min(100) / 100).min(last);
    *values.select_nth_unstable(rank).1
}
