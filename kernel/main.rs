//! The `moonlet` command.

fn main() -> std::process::ExitCode {
    moonlet::command_line(std::env::args_os().skip(1))
}
