//! flang's front end with acclower's rewrites, which `acc-flang` runs in place of `flang -fc1`. It has
//! no interface for users.

use std::process::ExitCode;

fn main() -> ExitCode {
    match acclower_flang::run(std::env::args_os().skip(1)) {
        true => ExitCode::SUCCESS,
        false => ExitCode::FAILURE,
    }
}
