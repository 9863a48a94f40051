# macOS and Windows are type-checked here, with a toolchain that has their standard libraries.
conda_env rust=1.96.0 rust-std-aarch64-apple-darwin=1.96.0 rust-std-x86_64-pc-windows-msvc=1.96.0
for target in aarch64-apple-darwin x86_64-pc-windows-msvc; do
    RUSTFLAGS="-D warnings" cargo check -p ambient-engine -p ambient-cli --all-targets --locked \
        --target "$target" --target-dir target/platforms
done
