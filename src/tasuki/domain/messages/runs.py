"""Questions and errors about claiming, running and finishing a task."""

TEXTS = {
    # These refuse a claim.
    "runs.cannot_claim_built_in": "#{id} cannot be claimed: Tasuki runs it itself.",
    "runs.cannot_claim_unready": "#{id} cannot be claimed: it is {status}.",
    "runs.cannot_claim_waiting": "#{id} cannot be claimed: it waits {reason}.",
    "runs.last_run_still_stopping": (
        "The last run of #{id} is still being stopped. Try again in a moment."
    ),
    "runs.nothing_to_claim": "Nothing is ready for {profile}.",
    # These refuse a write from a run.
    "runs.already_ended": "Run {run} of #{id} has ended ({outcome}). Nothing was changed.",
    "runs.being_finished": (
        "Run {run} of #{id} has ended, and Tasuki is finishing it. Nothing was changed."
    ),
    "runs.being_stopped": "Run {run} of #{id} is being stopped. Nothing was changed.",
    "runs.nobody_to_send_changes_to": (
        "#{id} reviews no earlier step, so there is nobody to send changes to."
    ),
    "runs.on_another_host": "Run {run} of #{id} is with {host}.",
    "runs.unknown_token": (
        "That token names no run on this board. Use the one that `tasuki claim` printed."
    ),
    "runs.verdict_already_given": (
        "This run has already given its verdict ({outcome}). There is nothing more to do."
    ),
    # These refuse to let a person finish a task.
    "runs.cannot_finish_by_hand": "#{id} is {status}, so it cannot be ended by hand now.",
    "runs.cannot_finish_running_task": (
        "#{id} is running, so it cannot be ended by hand now. "
        "Only its own run, or the holder of its token, can end it."
    ),
    "runs.dependency_not_done": (
        "#{id} comes after #{dependency}, which is not done. `tasuki unlink` takes that away."
    ),
    "runs.only_tasuki_finishes": (
        "Tasuki itself decides when #{id} is done. `tasuki show {owner}` lists your choices."
    ),
    # These are the errors of runs whose lease has expired.
    "runs.claim_expired": "{profile} sent no heartbeat, so its claim lapsed.",
    "runs.host_lost": (
        "Its host {host} was lost. What the run changed since the last save is lost too."
    ),
    "runs.no_node_left": "No node is left that could take it.",
    # These are asked about a run that takes long.
    "runs.latest_activity": "Latest: {activity}",
    "runs.slow_step": "{step} is still running after {seconds:duration}. {activity}",
    "runs.slow_task": "It is still running after {seconds:duration}. {activity}",
    # These are asked when a run has ended.
    "runs.agent_question": "{question}",
    "runs.ended_as": "The run ended as {outcome}.",
    "runs.failed_on_host": "{error}\n\nIt ran on {host}.",
    "runs.gave_up": (
        "{error}\n\nTasuki gave up after {count:,} attempt.",
        "{error}\n\nTasuki gave up after {count:,} attempts.",
    ),
    "runs.no_verdict": (
        "{profile} ended without a verdict. {error}\n\nIts last message:\n\n{summary}"
    ),
    "runs.nothing_changed": "{profile} reported success but changed no file. It said:\n\n{summary}",
    "runs.nothing_delegated": (
        "{profile} handed this to nobody, and holds it to be done. It said:\n\n{summary}"
    ),
    "runs.out_of_quota": "{runner} has been out of quota since {since:time}: {error}",
    "runs.reported_error": "{error}",
}
