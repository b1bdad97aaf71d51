about: A Rust command-line log viewer, lumber, that parses, filters and follows log files in a terminal pager.
files:
  README.md: |
    # lumber

    Read, filter and follow log files in the terminal.

        cargo install --path .
        lumber app.log --level warn
        lumber --follow --format logfmt worker.log

    Understands JSON lines, logfmt and RFC 3164 syslog, and guesses the format from the first 20 lines.
    In the pager, `j` and `k` scroll, `G` jumps to the end and `q` quits.
    Prebuilt archives exist for x86-64 Linux and Apple silicon. Run the tests with `cargo test`.
  Cargo.toml: |
    [package]
    name = "lumber"
    version = "0.8.2"
    edition = "2021"
    rust-version = "1.78"
    license = "MIT"

    [dependencies]
    anyhow = "1"
    chrono = "0.4"
    clap = { version = "4", features = ["derive"] }
    crossterm = "0.28"
    ratatui = "0.29"
    regex = "1"
    serde_json = "1"

    [dev-dependencies]
    criterion = "0.5"

    [[bench]]
    name = "parse"
    harness = false
  CHANGELOG.md: |
    # Changelog

    ## Unreleased
    - Keep following a file after it has been rotated.

    ## 0.8.2
    - Recieve input from a pipe when no path is given.

    ## 0.8.0
    - Read syslog files.
  src/cli.rs: |
    use clap::Parser;
    use std::path::PathBuf;

    #[derive(Parser)]
    #[command(version, about)]
    pub struct Args {
        pub paths: Vec<PathBuf>,
        /// Keep reading as the file grows
        #[arg(short, long)]
        pub follow: bool,
        /// Lowest severity to show
        #[arg(short, long, default_value = "info")]
        pub level: String,
        /// Show only lines matching this patern
        #[arg(short, long)]
        pub grep: Option<String>,
        /// Input format; guessed when absent
        #[arg(long)]
        pub format: Option<String>,
        /// Print lines exactly as read
        #[arg(long)]
        pub raw: bool,
        /// Never use colour
        #[arg(long)]
        pub mono: bool,
    }
  src/formats/mod.rs: |
    pub mod json;
    pub mod logfmt;
    pub mod syslog;

    pub struct Record<'a> {
        pub level: Option<&'a str>,
        pub message: &'a str,
        pub fields: Vec<(&'a str, &'a str)>,
    }

    pub trait Format {
        fn name(&self) -> &'static str;
        fn parse<'a>(&self, line: &'a str) -> Option<Record<'a>>;
    }

    pub const SNIFF_LINES: usize = 20;
  src/formats/logfmt.rs: |
    use super::{Format, Record};

    pub struct Logfmt;

    impl Format for Logfmt {
        fn name(&self) -> &'static str {
            "logfmt"
        }

        fn parse<'a>(&self, line: &'a str) -> Option<Record<'a>> {
            let fields: Vec<_> = line.split(' ').filter_map(|p| p.split_once('=')).collect();
            let get = |key: &str| fields.iter().find(|f| f.0 == key).map(|f| f.1);
            let (level, message) = (get("level"), get("msg")?);
            Some(Record { level, message, fields })
        }
    }
  src/filter.rs: |
    use crate::formats::Record;
    use regex::Regex;

    pub fn keep(record: &Record, pattern: Option<&str>) -> anyhow::Result<bool> {
        match pattern {
            Some(p) => Ok(Regex::new(p)?.is_match(record.message)),
            None => Ok(true),
        }
    }
  src/pager.rs: |
    use ratatui::{widgets::Paragraph, Frame};

    pub fn draw(frame: &mut Frame, lines: &[String], top: usize) {
        let area = frame.area();
        let rows: Vec<String> = lines
            .iter()
            .skip(top)
            .take(area.height as usize)
            .map(|l| l.chars().take(area.width as usize).collect())
            .collect();
        frame.render_widget(Paragraph::new(rows.join("\n")), area);
    }
  benches/parse.rs: |
    use criterion::{criterion_group, criterion_main, Criterion};
    use lumber::formats::{logfmt::Logfmt, Format};
    use std::hint::black_box;

    fn short_line(c: &mut Criterion) {
        c.bench_function("logfmt/short", |b| b.iter(|| Logfmt.parse(black_box("level=info msg=ready"))));
    }

    criterion_group!(benches, short_line);
    criterion_main!(benches);
  packaging/targets.toml: |
    [[target]]
    triple = "x86_64-unknown-linux-gnu"
    runner = "ubuntu-22.04"
    archive = "tar.gz"

    [[target]]
    triple = "aarch64-apple-darwin"
    runner = "macos-14"
    archive = "tar.gz"
skills:
  - name: add-log-format
    description: >-
      Teach lumber a kind of log it cannot read yet: a new parser module, auto-detection, level and timestamp mapping,
      and sample fixtures. Use when the input is anything other than the supported JSON lines, logfmt and syslog.
    body: |
      # Adding a format

      ## Gather samples
      - Get at least twenty real lines, with every severity the producer emits.
      - Replace host names, addresses and user ids before committing them.
      - Save them as `tests/fixtures/<format>/basic.log`.
      - Find out whether one record can span several lines.

      ## Write the parser
      1. Create `src/formats/<format>.rs` and declare it in `src/formats/mod.rs`.
      2. Implement `Format`; `name()` is the value users pass to `--format`.
      3. Borrow from the input line rather than allocating strings.
      4. Return `None` for a line that does not fit. Never panic on input.
      5. Keep unrecognised fields in `fields`, in their original order.

      ## Map the values
      - Severities become trace, debug, info, warn or error.
      - For access logs, 5xx is error, 4xx is warn and the rest is info.
      - A time without a zone is local time.
      - A placeholder such as `-` means the field is absent.

      ## Detection
      - The guess sees only the first `SNIFF_LINES` lines.
      - Put strict formats ahead of lenient ones; logfmt stays last.
      - Assert that every older fixture is still detected as before.

      ## Finish
      - Test an empty line, a truncated line and non-ASCII text.
      - Check that `--level warn` keeps the expected fixture lines.
      - List the format in the README and under Unreleased in the changelog.
  - name: fix-misparsed-lines
    description: >-
      For bugs in the existing JSON lines, logfmt and syslog parsers: a line is dropped, split wrongly, given the wrong
      level or timestamp, or makes the parser panic. Reduces the input to a fixture, then repairs the parser.
    body: |
      # Repairing a parser

      ## Reproduce
      1. Save the offending line byte for byte; chat clients alter quotes and tabs.
      2. Run it with `--raw` to confirm that the reader delivers it intact.
      3. Force the format with `--format` to rule out a wrong guess.
      4. Delete fields until the shortest failing line is left.
      5. Add that line as a test and watch it fail.

      ## Usual causes
      | Symptom | Look at |
      | --- | --- |
      | Message ends at a space | quoted logfmt values |
      | Message ends at a quote | backslash escapes |
      | Days 1 to 9 vanish | syslog pads the day with a space |
      | Date a year off | RFC 3164 carries no year |
      | Date in 1970 or far ahead | epoch seconds against milliseconds |
      | Everything is info | numeric or upper-case levels |
      | Char boundary panic | slicing UTF-8 by byte offset |

      ## Fix
      - Correct the grammar; do not special-case the reported line.
      - Keep the parser borrowing from its input.
      - A line that is really malformed is shown unparsed, not discarded.
      - Check whether the other two parsers make the same mistake.

      ## Verify
      - Run `cargo test formats::` and the reporter's full file.
      - Record the visible symptom in the changelog.
  - name: profile-slowdown
    description: >-
      Find out why lumber is slow or memory-hungry on some input and fix it, using flamegraphs, heap profiles and
      before-and-after timings. Use when someone reports poor throughput, high CPU, long startup or growing memory.
    body: |
      # Chasing time and memory

      ## Pin it down
      - Record the exact command, file size and longest line.
      - Build with `CARGO_PROFILE_RELEASE_DEBUG=true cargo build --release`.
      - Redirect output to `/dev/null` to take the terminal out of the picture.
      - Get a baseline from `hyperfine --warmup 2`.
      - Double the input; four times the duration means quadratic work.

      ## CPU
      1. Run `cargo flamegraph --bin lumber -- <arguments>`.
      2. Start at the widest frame that belongs to this crate.
      3. For load while idle, count system calls with `strace -c`.

      ## Memory
      1. Read the peak resident size from `/usr/bin/time -v`.
      2. Use `heaptrack` to separate retained bytes from churn.
      3. In follow mode, sample for several minutes and look at the slope.

      ## Frequent culprits
      - A regex compiled once per record.
      - Standard output locked and flushed for every line.
      - The whole file read before the first screen is drawn.
      - Scrollback with no upper bound.
      - Polling without a sleep at end of file.

      ## Report
      - Change one thing at a time and measure again.
      - Confirm that the output is byte-identical.
      - Give both figures, the input and the machine.
  - name: write-criterion-bench
    description: >-
      Writes or extends Criterion benchmarks under benches/, with realistic inputs, throughput units and saved baselines.
      Use to put repeatable speed measurements on a piece of code. It only measures; it does not diagnose or optimise.
    body: |
      # Criterion benchmarks

      ## Layout
      - Keep one file per area in `benches/`.
      - Each file needs a `[[bench]]` entry with `harness = false`.
      - Name cases `area/input`; saved baselines are matched by name.
      - Only the library's public items can be reached from a bench.

      ## Inputs
      - Cover a short line, a typical line and a 16 KiB line.
      - Include input that is rejected, since that path is common too.
      - Generate bulk data from a fixed seed.
      - Load and build inputs outside the timed closure.

      ## Writing the case
      1. Open a `benchmark_group` for related cases.
      2. Set `Throughput::Bytes` or `Throughput::Elements`.
      3. Sweep sizes with `BenchmarkId` and `bench_with_input`.
      4. Pass inputs through `std::hint::black_box` and return the result.
      5. Use `iter_batched` when the code consumes its input.

      ## Running
      - Smoke test: `cargo bench --bench parse -- --test`.
      - Save: `cargo bench --bench parse -- --save-baseline main`.
      - Compare: `cargo bench --bench parse -- --baseline main`.

      ## Reading the result
      - A time under a nanosecond means the work was optimised away.
      - Treat differences under 3% as noise on a laptop.
      - Quote the confidence interval, not only the middle estimate.
  - name: cut-release
    description: >-
      Ship a new lumber version: choose the semver number, finalise the changelog, tag, build the binaries for the
      platforms we already support and publish. Use for regular, patch and pre-release versions alike.
    body: |
      # Releasing

      ## Before starting
      - The main branch is clean and its last CI run passed.
      - `cargo test --locked` passes locally.
      - The crate still builds on the declared `rust-version`.

      ## Choose the number
      - Before 1.0, any breaking change raises the minor version.
      - Changed output that scripts may parse counts as breaking.
      - Fixes alone raise the patch version.
      - Previews take a suffix such as `-rc.1`.

      ## Steps
      1. Compare the Unreleased section with the commits since the last tag.
      2. Rename that section to the version and open an empty one above it.
      3. Update `Cargo.toml` and refresh the lock file with `cargo check`.
      4. Run `cargo publish --dry-run` after committing.
      5. Create an annotated tag, `vX.Y.Z`.
      6. Show the maintainer the notes and get a go-ahead before pushing.
      7. Wait for one archive per entry in `packaging/targets.toml`.
      8. Attach the archives and their SHA-256 sums, then publish the crate.

      ## Afterwards
      - Unpack one archive and check `lumber --version`.
      - Mark previews as pre-releases so that installers skip them.

      ## If it went wrong
      - Never move a pushed tag.
      - Yank the bad version and follow it with a patch.
  - name: add-build-target
    description: >-
      Get prebuilt release binaries for another operating system, CPU architecture or libc. Covers the target triple,
      cross-compilation toolchain, linker, archive type and an emulated smoke test. Use when a platform has no download that runs on it.
    body: |
      # Supporting another platform

      ## Identify it
      - Ask for the output of `uname -sm` and, on Linux, `ldd --version`.
      - Find the triple in `rustc --print target-list`.
      - Prefer targets for which rustup ships a standard library.

      | Machine | Triple |
      | --- | --- |
      | Alpine on x86-64 | x86_64-unknown-linux-musl |
      | 64-bit ARM Linux | aarch64-unknown-linux-gnu |
      | 32-bit Raspberry Pi | armv7-unknown-linux-gnueabihf |
      | Intel Mac | x86_64-apple-darwin |
      | Windows | x86_64-pc-windows-msvc |

      ## Build
      1. Add an entry to `packaging/targets.toml`.
      2. Use a native runner for macOS and Windows.
      3. Elsewhere run `cross build --release --target <triple>`.
      4. Use zip for Windows and tar.gz for the rest.

      ## Portability traps
      - Rotation checks based on inodes need `cfg(unix)`.
      - File offsets must be `u64`, not `usize`, on 32-bit machines.
      - A glibc binary needs a glibc as new as the symbols it links.

      ## Prove it
      - Inspect the binary with `file`; musl builds should be static.
      - Run `--version` and one fixture natively or under QEMU.
      - Add the platform to the README's list.
  - name: add-cli-flag
    description: >-
      Use when lumber needs a brand-new command-line option or switch. Walks through naming, the clap definition,
      value validation, conflicts with other flags, help text, shell completions and an end-to-end test of the new behaviour.
    body: |
      # A new option

      ## Name
      - Borrow the spelling from grep, tail or journalctl when they have one.
      - Long names are lower case with hyphens.
      - Give out a short letter only for everyday use.
      - Check `src/cli.rs` for collisions, including `-h` and `-V`.

      ## Define
      1. Add a field to `Args` with a one-line doc comment.
      2. Use `bool` for a switch and `Option<T>` for an optional value.
      3. Use a `ValueEnum` for a closed set of choices.
      4. Validate with a `value_parser`, so errors appear before any file is opened.
      5. Declare `conflicts_with` and `requires` on the argument itself.

      ## Wire it in
      - Pass the parsed value down; inner modules never see `Args`.
      - Leaving the option out must keep today's behaviour.
      - Decide what it means together with `--follow`.
      - Decide what it means for piped input and for several files.

      ## Test
      - Run the binary on a fixture with and without the option.
      - A bad value exits with status 2 and names the option.
      - Call `Args::command().debug_assert()` in a unit test.

      ## Document
      - Read `--help` at 80 columns.
      - Regenerate the bash, zsh and fish completions.
      - Add a changelog line with an example.
  - name: deprecate-cli-flag
    description: >-
      Retire or rename an existing command-line option without breaking people's scripts: hidden aliases, a one-time
      warning on stderr, migration notes and the removal schedule. Applies whenever a flag that has shipped is going away or changing its spelling.
    body: |
      # Retiring an option

      ## Policy
      - A shipped spelling keeps working for two minor versions.
      - During that time it warns and otherwise behaves as before.
      - Its name is never reused for another meaning.
      - Short letters get the same treatment as long names.

      ## First stage
      1. Search the README, tests and completions for the old spelling.
      2. Keep it as its own argument with `hide = true`.
      3. Do not use a plain clap alias: it cannot tell which spelling was typed.
      4. Translate the old value right after parsing.
      5. Reject a command that gives both spellings.

      ## The warning
      - Print it once, on stderr, before the pager takes the screen.
      - Name the replacement and the version that drops the old form.
      - Leave stdout and the exit status untouched.

      ## Last stage
      1. Check in the changelog that the waiting period is over.
      2. Delete the behaviour and the translation.
      3. Keep an error message that points to the replacement.

      ## Tests and notes
      - Old and new spellings produce identical stdout.
      - Only the old one writes to stderr.
      - Neither `--help` nor completions offer the old one.
      - Put a before-and-after command in the changelog.
  - name: pager-display-glitches
    description: >-
      Troubleshoot the interactive pager when the screen looks wrong: flicker, leftover characters, misaligned wide
      text, bleeding colours, bad redraws after a resize, or a terminal left broken on exit. For drawing faults where the underlying records are correct.
    body: |
      # When the screen is wrong

      ## Collect
      - Note the emulator, the `TERM` value and the window size.
      - Ask whether tmux, screen or ssh is in between.
      - Pipe the same command to a file to confirm the records are right.

      ## Reproduce
      1. Draw into ratatui's `TestBackend` at the reported size.
      2. Compare the buffer with the expected rows.
      3. For faults on exit, capture the escape sequences with `script`.

      ## Width
      - Measure display cells, not bytes or chars.
      - Cut only at grapheme boundaries.
      - Expand tabs before measuring.

      ## Colour and flicker
      - Convert escapes in log text into styles, or strip them.
      - Never print to stdout while ratatui owns the screen.
      - Do not clear the terminal on each frame; let the buffer diff work.
      - After a resize, clamp the scroll offset and draw again.

      ## Leaving
      - Restore the terminal from a `Drop` guard and the panic hook.
      - Disable raw mode, leave the alternate screen and show the cursor.
      - In raw mode Ctrl-C is a key event, not a signal.

      ## Check
      - Try 80x24, a very narrow window and a single row.
      - Keep the buffer comparison as a regression test.
prompts:
  - style: terse
    use: [add-log-format]
    prompt: make it understand nginx access logs
  - style: plain
    use: []
    prompt: Which log formats does auto-detection know about, and how many lines does it look at before deciding?
  - style: pasted
    use: [fix-misparsed-lines]
    prompt: |
      in:   level=error msg="connection reset by peer" retry=3
      want: ERROR connection reset by peer  retry=3
      got:  ERROR "connection  retry=3

      same when piped to a file
  - style: plain
    use: [profile-slowdown]
    prompt: Adding --grep takes a 200 MB file from two seconds to four minutes. That can't be right, can you sort it out?
  - style: typos
    use: [cut-release]
    prompt: rotaton fix is merged, lets get 0.8.3 out teh door today
  - style: long
    use: [add-build-target]
    prompt: >-
      We run a dozen weather stations, each with a Raspberry Pi 3 on the 32-bit OS, and they write ordinary syslog that
      lumber handles nicely once I copy the files to my laptop. The copying is the annoying part because the uplink is a
      metered modem. I tried the Linux archive from the last release directly on a station and the shell just says it
      cannot execute the file. Compiling there is hopeless with so little memory. No need for a new version right now,
      but please arrange things so that future ones come with something these boards can run.
  - style: other-language
    use: [add-cli-flag]
    prompt: Quiero poder escribir `lumber --since 15m app.log` y ver solo el último cuarto de hora. ¿Lo implementas?
  - style: terse
    use: []
    prompt: fix the "patern" typo in the --grep help text
  - style: plain
    use: [deprecate-cli-flag]
    prompt: Nobody guesses what --mono means. It should be called --no-color, but plenty of cron jobs out there still pass it.
  - style: plain
    use: [pager-display-glitches]
    prompt: After I hit q my shell has no cursor and doesn't echo what I type until I run reset.
  - style: plain
    use: [add-log-format, add-build-target]
    prompt: >-
      Two things for the IIS team, both needed now: lumber has to make sense of their W3C extended logs, and our
      downloads have to include a Windows exe.
  - style: plain
    use: [write-criterion-bench]
    prompt: I'd like `cargo bench` to tell me MB/s for the syslog parser too. Right now only logfmt gets a number.
  - style: pasted
    use: []
    prompt: |
      warning: unused import: `BenchmarkId`
       --> benches/parse.rs:1:50
        |
      1 | use criterion::{criterion_group, criterion_main, BenchmarkId, Criterion};
        |                                                  ^^^^^^^^^^^

      get rid of this warning if it's still there
  - style: pasted
    use: [add-log-format]
    prompt: |
      I0312 09:14:07.118204       1 controller.go:211] sync complete for default/web
      W0312 09:14:09.540017       1 reflector.go:424] watch closed early
      E0312 09:14:11.002961       1 leader.go:88] lease lost

      These are klog lines from our cluster. I want them broken into severity, time and message like everything else.
  - style: terse
    use: [fix-misparsed-lines]
    prompt: syslog entries dated the 1st through 9th go missing
  - style: long
    use: []
    prompt: >-
      I'm giving a five-minute talk at our internal tools meetup on Thursday. The audience is mostly Python people who
      have never used Rust and who read their logs with less and grep. They won't care about parser modules, benchmarks
      or how the binaries get built, and the organiser has asked us to keep terminal screenshots off the slides because
      the projector is awful. Could you read the README and write me a three-sentence abstract for the invitation? It
      should say what lumber is and why they might like it, without sounding like an advert.
  - style: other-language
    use: [profile-slowdown]
    prompt: --follow で一晩動かしておくと、メモリ使用量が 6GB まで増えてしまいます。原因を調べて直してください。
  - style: typos
    use: [write-criterion-bench]
    prompt: need a microbenchmrk for filter::keep, one patern that hits and one that mises. dont change the fn itself
  - style: plain
    use: []
    prompt: In which version did syslog support first ship? It should be in the changelog.
  - style: pasted
    use: [cut-release]
    prompt: |
      From the team channel:
      > everything in the 0.9 milestone is closed and CI is green on both platforms
      > packagers asked for an rc1 to try before the final one, can someone put that out?

      that someone is us
  - style: terse
    use: [add-build-target]
    prompt: we should offer Intel Mac downloads too
  - style: typos
    use: [add-cli-flag]
    prompt: can we get a -c like grep has, jsut prints how many lines mached and exits
  - style: other-language
    use: []
    prompt: Was ist eigentlich der Unterschied zwischen logfmt und JSON Lines? Eine kurze Erklärung reicht.
  - style: long
    use: [deprecate-cli-flag]
    prompt: >-
      I went through the survey answers over the weekend. Most people are happy, a few want Windows, and one person wrote
      an essay about our colours. What stood out is that --raw confuses nearly everybody: half think it means raw
      terminal mode, and the rest just use cat. We talked it over and agreed it has no future, with no replacement
      planned. The catch is that at least two companies call it from their deploy tooling, so it can't simply vanish
      from one day to the next. Please start that process. The other survey items can wait for spring.
  - style: terse
    use: [pager-display-glitches]
    prompt: shrinking my tmux pane leaves garbage on the right
  - style: pasted
    use: [fix-misparsed-lines, cut-release]
    prompt: |
      Support escalation:
      > On 0.8.2 the JSON line {"level":"WARN","msg":"disk 91% full"} is classed as info, so our alerts missed it.
      > We can only install published versions.

      Correct that and get 0.8.3 out with it straight away.
  - style: typos
    use: []
    prompt: whats the comand line flag to only show warnings and up, i keep forgeting
  - style: long
    use: [add-log-format]
    prompt: >-
      Our database person has started using lumber for the application side and likes it, but still goes back to less for
      PostgreSQL. The server writes its csvlog output: comma-separated columns, timestamp first, severity in the twelfth,
      and the SQL text quoted and often running over several lines. At the moment none of that is recognised, which is
      fair, since we never claimed it would be. Switching the server to JSON is off the table because an audit tool reads
      the same files. I'd like opening one of them to just work, with severity filtering behaving as it does elsewhere.
  - style: other-language
    use: [fix-misparsed-lines]
    prompt: В JSON-логах поле ts в миллисекундах, а lumber выдаёт для таких записей 56000-й год. С секундами всё нормально. Почини.
  - style: pasted
    use: [profile-slowdown]
    prompt: |
      PID    USER  %CPU  %MEM     TIME+  COMMAND
      48113  ops   99.8   0.1  41:07.22  lumber --follow quiet.log

      nothing has been written to that file for an hour
  - style: plain
    use: []
    prompt: Add a doc comment to the Format trait saying that parse returns None when the line doesn't fit.
  - style: long
    use: [write-criterion-bench]
    prompt: >-
      A contributor has offered to rewrite the logfmt splitter with SIMD next month. Nobody has complained about it being
      slow and I'm not asking you to touch it, but when that pull request arrives I want to judge it on evidence instead
      of on enthusiasm. All we time today is one twenty-byte line, which resembles nothing in production. Please give us
      proper cases with five, fifty and five hundred fields, and record today's numbers under a name so that we can
      compare the branch against them later with a single command.
  - style: terse
    use: [add-cli-flag, deprecate-cli-flag]
    prompt: introduce --max-lines N; separately, start phasing out --raw
  - style: other-language
    use: [cut-release]
    prompt: Tout est fusionné sur main, on peut sortir la 0.9.0. Tu t'en occupes ?
  - style: pasted
    use: [add-build-target]
    prompt: |
      Issue: can't use the Linux download in Alpine containers

        Error loading shared library ld-linux-x86-64.so.2: No such file or directory (needed by ./lumber)

      Could you provide one that works without glibc?
  - style: terse
    use: []
    prompt: which target triples do we currently build?
  - style: plain
    use: [add-cli-flag]
    prompt: >-
      --grep keeps matching lines, but I can't drop the health-check noise. Leave it as it is and give me an --exclude
      that I can pass several times.
  - style: pasted
    use: [deprecate-cli-flag]
    prompt: |
      Meeting notes, item 3:
      - `--level` reads as "exactly this level"
      - agreed: it becomes `--min-level`, same behaviour
      - existing invocations must survive until 0.11

      please do item 3
  - style: long
    use: []
    prompt: >-
      Legal is doing its yearly review of everything we hand to customers, and lumber is on the list because support
      sometimes sends people the prebuilt binaries. They aren't asking for any change to the release or the platforms.
      The form has one box for our own licence and one for the names of the third-party libraries we depend on directly,
      leaving out anything that is used only for tests or benchmarks. I'm on my phone at the airport and can't easily
      open the manifest, so could you just tell me what goes into those two boxes?
  - style: typos
    use: [pager-display-glitches]
    prompt: the whole veiw blinks everytime a new line comes in with -f, realy hard on the eyes
  - style: long
    use: [profile-slowdown, pager-display-glitches]
    prompt: >-
      I used lumber during last night's incident and came away with two complaints. First, opening the 3 GB gateway log
      took about ninety seconds before anything appeared, while less showed it instantly. Second, and this happens on
      tiny files too, any row containing an emoji pushes the columns one cell to the right and leaves stray letters behind
      when I scroll. Redirected to a file the text is perfect. The incident itself turned out to be an expired
      certificate, nothing to do with us. I'm on call again on Monday, so please deal with both today.
  - style: typos
    use: [add-log-format]
    prompt: our firewal exports CEF (the pipe seperated thing), can lumber lern to read that
  - style: pasted
    use: []
    prompt: |
      Mar 14 02:11:09 db2 kernel: Out of memory: Killed process 2214 (postgres) total-vm:8123400kB, anon-rss:7011200kB

      saw this while reading a customer's syslog. what does anon-rss mean?
  - style: plain
    use: [fix-misparsed-lines]
    prompt: A logfmt value that ends in "é" crashes us with "byte index 41 is not a char boundary" from src/formats/logfmt.rs.
  - style: terse
    use: [profile-slowdown]
    prompt: why is 0.8 three times slower than 0.7?
  - style: other-language
    use: []
    prompt: 把 README 里介绍 pager 快捷键的那一句翻译成中文，直接回复给我就行。
  - style: terse
    use: [cut-release]
    prompt: get what's on main out to users as 0.9.0
  - style: plain
    use: []
    prompt: Rename the `top` parameter in src/pager.rs to `first_row`. It's only internal.
  - style: other-language
    use: [write-criterion-bench, add-log-format]
    prompt: >-
      Preciso de duas coisas: suporte aos logs de acesso do Apache e, à parte, um benchmark novo em benches/ que meça o
      parser de JSON que já existe.
  - style: long
    use: [add-cli-flag]
    prompt: >-
      Our team is spread across Lisbon, Nairobi and Manila, and the servers all log with their own offsets. Lumber reads
      those timestamps correctly and shows them in the viewer's local time, which is what I want on a normal day. During
      a shared call, though, everyone reads out a different hour for the same event and we waste minutes converting.
      I don't want the default to change and I don't want a config file. I'd just like to append something such as
      --tz UTC when I start it, and get a sensible error if I mistype the zone.
  - style: typos
    use: []
    prompt: chnagelog says "Recieve" under the 0.8.2 release, corect the spelling pls
  - style: plain
    use: [pager-display-glitches]
    prompt: When I scroll past a red error row, every row below it stays red too, even the ones labelled INFO.
  - style: terse
    use: []
    prompt: semver-wise, does 1.0.0-rc.2 sort before 1.0.0?
  - style: plain
    use: []
    prompt: Put flamegraph.svg, perf.data and target/criterion in a .gitignore so they stop showing up in git status.
