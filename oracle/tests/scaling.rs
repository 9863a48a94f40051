//! Memory grows no faster than the input. The `scaling` example gives the times.

use ambient_oracle::cost::families;

#[test]
fn ten_times_the_input_allocates_at_most_twenty_times_the_bytes() {
    // A buffer that grows by doubling can be anywhere from full to half empty, hence twenty.
    for family in families() {
        let [small, large] = [1, 10].map(|times| (family.run)(family.unit * times));
        let linear = large.allocated <= 20 * small.allocated && large.peak <= 20 * small.peak;
        assert!(linear, "{} grows from {small:?} to {large:?}", family.name);
    }
}
