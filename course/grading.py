"""Grade a download: execute new submissions, add manual scores, and write the reports."""

import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from threading import Lock

from course import (
    csv_io,
    gradebook,
    identities,
    lms_export,
    manual_scores,
    records,
    reports,
    sandbox,
    worker_process,
)
from course.assignments import Assignment, compute_digest, load_assignments
from course.csv_io import Row
from course.executor import Executor
from course.lms_import import collect_submissions
from course.migration import migrate_grades, migrate_origins
from course.seed import load_seed
from course.settings import Limits
from course.submissions import Submission
from dtwlib._formatting import format_count

GRADER_DIGEST = compute_digest(
    [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
)
warm_up_lock = Lock()


def grade_submissions(
    download_path: Path,
    output_directory: Path,
    limits: Limits,
    jobs: int,
    sandboxed: bool = True,
    worksheet_path: Path | None = None,
) -> None:
    """Grade the submissions in `download_path`, and merge the results into `output_directory`.

    Parameters
    ----------
    download_path : Path
        Zip file or directory from an LMS, or with one subdirectory per student.
    output_directory : Path
        Grades directory, created if necessary. Its existing records and manual scores are kept.
    limits : Limits
        Resource limits for each submission.
    jobs : int
        Number of submissions to run in parallel.
    sandboxed : bool, default=True
        Whether to run the notebooks under bubblewrap.
    worksheet_path : Path, optional
        Moodle's grading worksheet for this download. A copy is stored, and filled on every run.
    """
    if output_directory.resolve().is_relative_to(download_path.resolve()):
        raise ValueError(
            f"The output directory {output_directory} is inside the submissions "
            f"({download_path}). Choose a directory outside them."
        )
    if sandboxed:
        sandbox.check_sandbox(download_path, output_directory)
    assignments = load_assignments()
    submissions, unassigned_files = collect_submissions(download_path, assignments, limits.file_mb)
    worksheet_assignment = worksheet_path and lms_export.match_worksheet(
        worksheet_path, submissions
    )
    migrate_grades(output_directory, submissions)
    stored = records.load_records(output_directory)
    migrate_origins(stored)
    identities.resolve_student_names(submissions, stored)
    identities.apply_renames(submissions, stored)

    def read_manual_scores() -> manual_scores.ManualScores:
        gradebook.check_gradebook_unmodified(output_directory)
        return manual_scores.read_scores(
            output_directory, list(({s.key: s for s in submissions} | stored).values())
        )

    read_manual_scores()  # report invalid scores before the slow execution phase
    seed, cache_directory = load_seed(output_directory), output_directory / ".results"
    run_submissions(
        submissions,
        partial(run_submission, assignments, cache_directory, seed, limits, sandboxed),
        jobs,
    )
    scores = read_manual_scores()  # include scores saved during execution
    is_older_file = {
        name: manual_scores.archive_file(output_directory, name)
        for name in {s.assignment for s in [*submissions, *stored.values()]}
    }
    for submission in submissions:
        records.upsert_record(submission, stored, scores)

    all_submissions = [stored[key] for key in sorted(stored)]
    duplicate_names = identities.find_duplicate_names(all_submissions)
    rows = []
    for submission in all_submissions:
        manual_row = manual_scores.get_row(submission, scores)
        manual_scores.track_reverted_fields(
            manual_row, submission, is_older_file[submission.assignment]
        )
        has_duplicate_name = identities.get_base_name(submission) in duplicate_names
        rows.append(gradebook.build_grade_row(submission, manual_row, has_duplicate_name))
    manual_scores.create_missing_files(output_directory, all_submissions, scores)
    records.save_records(output_directory, stored)
    gradebook.write_gradebook(output_directory, rows)
    if worksheet_path and worksheet_assignment:
        copy_path = lms_export.get_worksheet_path(output_directory, worksheet_assignment)
        csv_io.write_atomic(copy_path, worksheet_path.read_bytes().decode())
    messages = reports.write_reports(
        output_directory, assignments, list(zip(all_submissions, rows, strict=True)), scores
    )
    messages += [f"Not graded, because it belongs to no student: {n}" for n in unassigned_files]
    print_summary(rows, messages, output_directory)


def run_submission(
    assignments: dict[str, Assignment],
    cache_directory: Path,
    seed: str,
    limits: Limits,
    sandboxed: bool,
    submission: Submission,
) -> str:
    """Execute `submission` unless its result is cached, and return a status to display."""
    if not submission.steps:
        return "nothing to run"
    cache_key = compute_digest(
        GRADER_DIGEST, seed, limits, sandboxed, submission.key, submission.steps, submission.notes
    )
    path = cache_directory / f"{cache_key}.json"
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        cached = Submission.from_json(json.loads(path.read_bytes()))
        submission.steps, submission.notes = cached.steps, cached.notes
        return "unchanged"
    with warm_up_lock:
        sandbox.warm_up_cache(sandboxed)
    start_time = time.monotonic()
    try:
        assignment = assignments[submission.assignment]
        Executor(submission, assignment, seed, limits, sandboxed).run_steps()
    except Exception as error:  # not cached, so the next run retries
        submission.add_note(f"the grader failed, so run it again: {error!r}")
        return "failed"
    csv_io.write_atomic(path, json.dumps(asdict(submission)))
    return f"{time.monotonic() - start_time:.1f} s"


def run_submissions(
    submissions: list[Submission], run: Callable[[Submission], str], jobs: int
) -> None:
    total = len(submissions)
    print(f"Grading {format_count(total, 'submission')}, {jobs} at a time.", flush=True)
    worker_process.cancel_event.clear()
    with ThreadPoolExecutor(jobs) as pool:
        futures = {pool.submit(run, submission): submission for submission in submissions}
        try:
            for count, future in enumerate(as_completed(futures), start=1):
                submission, status = futures[future], future.result()
                score = f"{submission.score:g}/{submission.max_score:g}"
                line = f"{submission.assignment}  {submission.student}  {score}"
                print_sanitized(f"[{count:{len(str(total))}}/{total}] {line}  ({status})")
        except BaseException:
            worker_process.cancel_event.set()
            pool.shutdown(cancel_futures=True)
            raise


def print_sanitized(text: str) -> None:
    """Print `text` with its control characters replaced, since student names are untrusted."""
    print("".join(character if character.isprintable() else "?" for character in text), flush=True)


def print_summary(rows: list[Row], messages: list[str], output_directory: Path) -> None:
    flagged = [row for row in rows if row["needs_a_look"] or row["mark_again"]]
    print(f"\n{len(flagged)} of {len(rows)} submissions need a look{':' if flagged else '.'}")
    for row in flagged:
        regrade_reason = row["mark_again"] and f"mark again ({row['mark_again']})"
        reasons = "; ".join(filter(None, [row["needs_a_look"], regrade_reason]))
        print_sanitized(f"  {row['assignment']}  {row['student_id']}: {reasons}")
    for message in messages:
        print_sanitized(message)
    unmarked_count = sum(not row["written_score"] for row in rows)
    print(f"\nMark the written answers in {output_directory / 'marking'} ({unmarked_count} to go)")
    print(f"Save your marks in          {output_directory / 'marks'}")
    print(f"Read the totals in          {output_directory / 'grades.csv'}")
    print(f"Read about the class in     {output_directory / 'reports'}")
    print(
        f"Hand back                   {output_directory / 'feedback'}, "
        f"or upload the files in {output_directory / 'return'}"
    )
