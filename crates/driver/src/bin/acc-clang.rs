//! clang, with OpenACC.

fn main() -> std::process::ExitCode {
    acclower_driver::clang::main()
}
