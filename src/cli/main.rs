//! The `froxel` program. Results go to standard output and messages to standard error.

mod bench;
mod clusters;
mod info;
mod interrupt;
mod options;
mod output;
mod placement;
mod progress;
mod render;
mod setup;
mod shader;
mod usage;
mod verify;
mod view;
mod words;

use std::{io::Write, process::ExitCode};

use clap::{CommandFactory, Parser, Subcommand, error::ErrorKind};

/// Clustered lighting for thousands of moving lights.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    view: view::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Opens the viewer, or saves a picture if there is no display (the default)
    View(view::Args),
    /// Draws one picture without a window
    Render(render::Args),
    /// Checks the clusters against brute force at every pixel, and prints how many disagree
    Verify(verify::Args),
    /// Times frames while the camera sways
    Bench(bench::Args),
    /// Prints one cluster build as JSON; needs no GPU
    Clusters(clusters::Args),
    /// Lists devices, back ends, limits and the SIMD level
    Info(info::Args),
    /// Prints the cluster lookup for another engine, or a built-in shader to override
    Shader(shader::Args),
}

fn main() -> ExitCode {
    let logger =
        env_logger::Builder::from_env(env_logger::Env::default().default_filter_or("froxel=info"))
            .format(|out, record| match record.level() {
                log::Level::Info => writeln!(out, "{}", record.args()),
                level => writeln!(out, "{}: {}", level.as_str().to_lowercase(), record.args()),
            })
            .build();
    progress::log_above(logger);
    let Cli { command, view } = Cli::parse();
    if let Some(word) = view.options.scene.as_deref()
        && word.extension().is_none()
        && !word.exists()
    {
        let message = format!("`{}` is neither a command nor a file", word.display());
        Cli::command().error(ErrorKind::InvalidSubcommand, message).exit();
    }
    let result = match command.unwrap_or(Command::View(view)) {
        Command::View(args) => args.options.run(|setup| args.run(setup)),
        Command::Render(args) => args.options.run(|setup| args.run(setup)),
        Command::Verify(args) => args.options.run(|setup| args.run(setup)),
        Command::Bench(args) => args.options.run(|setup| args.run(setup)),
        Command::Clusters(args) => args.options.run(|setup| args.run(setup)),
        Command::Info(args) => args.run(),
        Command::Shader(args) => args.run(),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    let reader_left = |error: &std::io::Error| error.kind() == std::io::ErrorKind::BrokenPipe;
    if error.downcast_ref().is_some_and(reader_left) {
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {error:#}");
    if error.is::<usage::WrongUsage>() { ExitCode::from(2) } else { ExitCode::FAILURE }
}
