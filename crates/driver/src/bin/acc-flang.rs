//! flang, with OpenACC.

fn main() -> std::process::ExitCode {
    acclower_driver::flang::main()
}
