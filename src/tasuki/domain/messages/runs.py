"""Questions and errors about claiming, running and finishing a task."""

TEXTS = {
    # These refuse a claim.
    "runs.cannot_claim_built_in": "#{id} cannot be claimed, because Tasuki runs it itself.",
    "runs.cannot_claim_unready": "#{id} cannot be claimed, because its status is {status}.",
    "runs.cannot_claim_waiting": "#{id} cannot be claimed yet, because it waits {reason}.",
    "runs.last_run_still_stopping": (
        "The last run of #{id} is still being stopped. Try again in a moment."
    ),
    "runs.nothing_to_claim": "No task is ready for {profile}.",
    # These refuse a write from a run.
    "runs.already_ended": "Run {run} of #{id} has ended ({outcome}). Nothing was changed.",
    "runs.being_finished": (
        "Run {run} of #{id} has ended, and Tasuki is finishing it. Nothing was changed."
    ),
    "runs.being_stopped": "Run {run} of #{id} is being stopped. Nothing was changed.",
    "runs.nobody_to_send_changes_to": (
        "#{id} cannot request changes, because it does not review an earlier step."
    ),
    "runs.on_another_host": "Run {run} of #{id} belongs to the host {host}.",
    "runs.unknown_token": (
        "No run on this board has that token. Use the token that `tasuki claim` printed."
    ),
    "runs.verdict_already_given": (
        "This run has already reported its result ({outcome}). There is nothing more to do."
    ),
    # These refuse to let a person finish a task.
    "runs.cannot_finish_by_hand": "#{id} cannot be ended by hand while its status is {status}.",
    "runs.cannot_finish_running_task": (
        "#{id} is running, so it cannot be ended by hand. Only its own run, or the worker that "
        "has its token, can end it."
    ),
    "runs.dependency_not_done": (
        "#{id} comes after #{dependency}, which is not done. Finish #{dependency} first, or "
        "remove the link with `tasuki unlink`."
    ),
    "runs.only_tasuki_finishes": (
        "Tasuki itself decides when #{id} is done. Run `tasuki show {owner}` to see your choices."
    ),
    # These are the errors of runs whose lease has expired.
    "runs.claim_expired": "{profile} sent no heartbeat, so its claim expired.",
    "runs.host_lost": (
        "The host {host} stopped responding. The run's changes since the last save are lost."
    ),
    "runs.no_node_left": "None of the remaining nodes can run this task.",
    # These are asked about a run that takes long.
    "runs.latest_activity": "Latest activity: {activity}",
    "runs.slow_step": "The step {step} is still running after {seconds:duration}. {activity}",
    "runs.slow_task": "The task is still running after {seconds:duration}. {activity}",
    # These are asked when a run has ended.
    "runs.agent_question": "{question}",
    "runs.ended_as": "The run ended with the outcome {outcome}.",
    "runs.failed_on_host": "{error}\n\nThe run was on the host {host}.",
    "runs.check_needs_you": "{error}\n\nTasuki does not try again by itself.",
    "runs.gave_up": (
        "{error}\n\nTasuki gave up after {count:,} attempt.",
        "{error}\n\nTasuki gave up after {count:,} attempts.",
    ),
    "runs.no_verdict": (
        "{profile} stopped without reporting a result. {error}\n\nIts last message:\n\n{summary}"
    ),
    "runs.nothing_changed": "{profile} reported success but changed no file. It said:\n\n{summary}",
    "runs.nothing_delegated": (
        "{profile} reported success but gave the work to no other profile. It said:\n\n{summary}"
    ),
    "runs.out_of_quota": "{runner} has been out of quota since {since:time}: {error}",
    "runs.reported_error": "{error}",
}
