//! Errors and warnings, on standard error.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use wavetally_engine::MetricError;

/// Prints `error`, and returns the exit status for it. A closed pipe is no failure.
pub fn report(error: &anyhow::Error) -> ExitCode {
    let mut io_errors = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    if io_errors.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    match error.downcast_ref::<MetricError>() {
        Some(error) => say(annotated(error)),
        None => say(format_args!("error: {error:#}")),
    }
    ExitCode::FAILURE
}

pub fn warn(message: impl Display) {
    say(format_args!("warning: {message}"));
}

/// Unlike `eprintln!`, this does not panic when standard error is closed.
pub fn say(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

fn annotated(error: &MetricError) -> String {
    let origin = error.definition().map(|name| format!("definition of {name}"));
    let snippet = Snippet::source(error.text())
        .path(origin)
        .annotation(AnnotationKind::Primary.span(error.span()));
    let renderer = if io::stderr().is_terminal() { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[Level::ERROR.primary_title(error.fault().to_string()).element(snippet)])
}
