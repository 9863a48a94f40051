#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ambient_oracle::targets::text(input));
