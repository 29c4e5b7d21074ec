//! Prints the header for a cbindgen configuration and a source file with its macros expanded.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [config, source] = arguments.as_slice() else {
        return Err("usage: header CBINDGEN_TOML SOURCE".into());
    };
    let builder = cbindgen::Builder::new().with_config(cbindgen::Config::from_file(config)?);
    builder.with_src(source).generate()?.write(std::io::stdout().lock());
    Ok(())
}
