fn main() -> std::process::ExitCode {
    arcstep::run_program()
}
