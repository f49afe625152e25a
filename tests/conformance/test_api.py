"""What is particular to the runner `api`. The other files of this folder test it like any agent."""

import json
import os
import signal

import pytest
from support import own_endpoint
from support.http_server import Server
from support.images import png
from support.machine import AGENTS, BUILT_IN, label
from support.no_sandbox import forbid_sandboxes
from support.own_endpoint import DONE, LOCAL_KEY, PAUSE, results, run
from support.requirements import require_program
from support.scripted_model import Move, batch, board, reading, shell, use, writing
from support.waiting import wait_until

pytestmark = pytest.mark.sqlite


@pytest.fixture
def configure(tasuki, model):
    return own_endpoint.set_up(tasuki, model)


def remove_vendors_agents(tasuki):
    for agent in AGENTS:
        (tasuki.bin / agent).unlink()
    for program in ("git", "bwrap", "sh"):
        tasuki.add_to_path(require_program(program))
    tasuki.env["PATH"] = str(tasuki.bin)


def module_running(tasuki, module):
    [process] = [
        one
        for one in tasuki.processes()
        if one.cmdline()[-1:] == [module] and "python" in one.name()
    ]
    return process


def test_with_only_a_model_a_goal_is_committed_for_nothing(tasuki, model, configure):
    remove_vendors_agents(tasuki)
    tasuki.add_to_path(require_program("grep"))
    checks = '[checks]\ntest = "grep -q new app.txt"\nlint = []\n'
    files = {"app.txt": "old\n", ".tasuki/config.toml": checks, "AGENTS.md": "Use tabs."}
    skill = "---\ndescription: How to release.\n---\nThe body."
    tasuki.repo(files | {".claude/skills/release/SKILL.md": skill})
    model.script("planner", DONE)
    model.script("explorer", DONE)
    model.script("implementer", use("edit", path="app.txt", old="old", new="new"), DONE)
    model.script("committer", board("complete", summary="feat: renew the app"))

    goal = tasuki.json("orchestrate", "Renew the app", "--until", "commit")

    assert "feat: renew the app" in tasuki.git("log", "--all", "--format=%s")
    [work] = tasuki.step(goal["id"], "implement")["runs"]
    assert (work["runner"], work["tokens"], work["cost_usd"]) == ("api", 2100, 0)
    first = model.asked["implementer"][0]
    assert first.model == "tiny:3b"
    assert "Use tabs." in first.text
    assert ".claude/skills/release/SKILL.md: How to release." in first.text


def test_the_key_reaches_the_provider_and_no_command(tasuki, model, configure):
    look = "env; cat /proc/*/environ /proc/*/cmdline | tr '\\0' ' '; echo looked$((1 + 1))"
    tasuki.profile("coder", runner="api", env="[LOCAL_*]")
    model.script("coder", shell(look), DONE)

    run(tasuki)

    assert model.authorization == f"Bearer {LOCAL_KEY}"
    assert "looked2" in model.asked["coder"][-1].text
    assert "dummy-" not in model.asked["coder"][-1].text


def test_a_key_with_any_name_is_masked(tasuki, model, configure):
    model.script("coder", Move(status=401, text=f"Incorrect key: {LOCAL_KEY}"))
    task = run(tasuki, status=1)
    assert "Incorrect key: [secret]" in task["question"]["text"]
    assert "LOCAL_LOGIN" in task["question"]["text"]


@pytest.mark.parametrize("agent", BUILT_IN, ids=label)
def test_each_request_begins_with_the_one_before_and_tasks_share_a_prefix(tasuki, model, agent):
    model.serve(agent)
    tasuki.profile("coder", runner=agent)
    model.script("coder", writing("a", "b"), use("read", path="a"), DONE, DONE)
    run(tasuki)
    run(tasuki, "--body", "Other")

    requests = model.asked["coder"]
    key = requests[0].conversation
    histories = [asked.body[key] for asked in requests[:3]]
    assert histories[2][: len(histories[1])] == histories[1]
    assert histories[1][: len(histories[0])] == histories[0]
    assert len({json.dumps(asked.body | {key: None}) for asked in requests}) == 1
    assert ("cache_control" in json.dumps(requests[0].body)) == (agent.provider == "anthropic")
    assert len(json.dumps(requests[0].body)) < 7000  # That is well under 2,000 tokens.


@pytest.mark.parametrize("victim", ["agent", "worker"])
def test_a_crash_repeats_one_request_and_no_command(tasuki, model, configure, victim):
    model.script(
        "coder", shell("echo once >> log; cat log"), Move(hangs=True), shell("cat log"), DONE
    )
    task = tasuki.add("t", "--to", "coder")
    tasuki.start("dispatch")
    wait_until(lambda: len(model.asked.get("coder", [])) == 2)

    if victim == "agent":
        module_running(tasuki, "tasuki.agent_loop").kill()
    else:
        os.kill(tasuki.worker_pid(task), signal.SIGKILL)
    tasuki("wait", task)

    assert tasuki.outcomes(task) == ["crashed", "completed"]
    assert len(model.asked["coder"]) == 4
    assert results(model.asked["coder"][-1]) == ["once", "once"]
    assert model.asked["coder"][-1].text.count("## Workspace") == 1


def test_runs_share_one_model_service_and_survive_its_death(tasuki, model, configure):
    model.script("coder", Move(hangs=True), Move(hangs=True), DONE, DONE)
    tasks = [tasuki.add(title, "--to", "coder") for title in "ab"]
    tasuki.start("dispatch")
    wait_until(lambda: len(model.asked.get("coder", [])) == 2)

    [service] = [one for one in tasuki.processes() if "TASUKI_PROVIDER" in one.environ()]
    service.kill()

    for task in tasks:
        tasuki("wait", task)
        assert tasuki.outcomes(task) == ["completed"]


def test_a_request_that_is_too_long_is_compacted_and_sent_again(tasuki, model, configure):
    # llama.cpp answers with this.
    error = {"code": 400, "type": "exceed_context_size_error"}
    text = (
        "request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it"
    )
    model.script("coder", shell("seq 5000"), Move(status=400, text=text, error=error), DONE)

    [only] = run(tasuki)["runs"]

    assert only["outcome"] == "completed"
    _, refused, shorter = model.asked["coder"]
    assert len(shorter.text) < len(refused.text) / 2
    assert "seq 5000" in shorter.text


def test_a_budget_holds_on_a_server_that_counts_no_tokens(tasuki, model, configure):
    configure(input_price=100, output_price=100)
    call = {"index": 0, "id": "a", "function": {"name": "read", "arguments": '{"path": "."}'}}
    choice = {"index": 0, "delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}
    model.script("coder", Move(stream=[{"id": "a", "model": "m", "choices": [choice]}]), DONE)
    assert run(tasuki, "--budget", "0.01", status=1)["runs"][0]["outcome"] == "capped"
    assert len(model.asked["coder"]) == 1


def test_a_model_that_cannot_see_works_on_without_the_image(tasuki, model, configure):
    tasuki.repo()
    (tasuki.cwd / "red.png").write_bytes(png())
    # llama.cpp answers with this.
    blind = Move(status=500, text="image input is not supported - hint: provide the mmproj")
    model.script("coder", reading("red.png"), blind, DONE)

    run(tasuki, "--workspace", "dir:.")

    assert [asked.images for asked in model.asked["coder"]] == [[], [png()], []]
    assert "cannot see images" in model.asked["coder"][-1].text


def test_file_tools_and_commands_share_their_files(tasuki, model, configure):
    tasuki.repo(
        {".gitignore": "built/\n", "src/請求.py": "total = 12\n", os.fsdecode(b"\x82\xa0"): ""}
    )
    model.script(
        "coder",
        shell("mkdir built; echo 'total = 3' > built/x; echo shared > /tmp/note; exit 3"),
        use("read", path="/tmp/note"),
        use("search", pattern=r"total = \d+"),
        use("shell", command="echo began; sleep 60", timeout=1),
        batch(PAUSE, writing("late", "x")),
    )

    run(tasuki, "--repo", ".", status=1)

    failed, note, found, stopped = results(model.asked["coder"][-1])
    assert (failed, note, found) == ("[Exit status 3]", "shared", "src/請求.py:1:total = 12")
    assert stopped.startswith("began\n[Stopped after 1 seconds.")
    assert not (tasuki.workspace(1) / "late").exists()


class Site(Server):
    def __init__(self, redirects=None):
        self.paths = []
        self._redirects = redirects or {}

    def respond(self, path, _body):
        self.paths.append(path)
        if path in self._redirects:
            return 302, {"Location": self._redirects[path]}, ""
        return (
            200,
            {"Content-Type": "text/html"},
            "<h1>News</h1><script>hidden</script><p>Rain.</p>",
        )


def test_a_local_page_is_fetched_only_with_the_web_and_if_the_task_names_it(
    tasuki, model, configure
):
    with Site() as named, Site() as other:
        for web in ("false", "true"):
            tasuki.profile("coder", runner="api", web=web)
            fetches = [use("fetch", url=f"{site.url}/{web}") for site in (named, other)]
            model.script("coder", *fetches, DONE)
            run(tasuki, "--body", f"Summarise {named.url}/news.")

    assert set(named.paths) == {"/true"}
    assert other.paths == []
    assert results(model.asked["coder"][-1])[0].split() == ["News", "====", "Rain."]


def test_a_local_page_can_redirect_only_within_its_own_port(tasuki, model, configure):
    tasuki.profile("coder", runner="api", web="true")
    with Site() as other, Site({"/old": "/new", "/away": other.url}) as named:
        fetches = [use("fetch", url=f"{named.url}/{page}") for page in ("old", "away")]
        model.script("coder", *fetches, DONE)
        run(tasuki, "--body", f"Summarise {named.url}/news.")

    moved, refused = results(model.asked["coder"][-1])
    assert "Rain." in moved
    assert "not allowed" in refused
    assert other.paths == []


def test_without_a_sandbox_a_command_has_no_key(tasuki, model, configure):
    forbid_sandboxes(tasuki)
    tasuki.profile("coder", runner="api", allow="[env]")
    model.script("coder", shell("env"), DONE)
    run(tasuki)
    assert "TASUKI_TASK=1" in model.asked["coder"][-1].text
    assert "dummy-" not in model.asked["coder"][-1].text


def test_it_takes_over_as_a_fallback_and_a_subtask_keeps_its_parents_model(
    tasuki, model, configure
):
    configure(input_price=1, output_price=10)
    tasuki.profile("lead", model="anthropic:claude-haiku-4-5", fallback="[]")
    tasuki.profile("helper")
    part = {"title": "Part", "to": "helper"}
    model.script("lead", board("delegate", summary="Split.", tasks=[part]), DONE)
    model.script("helper", DONE)
    tasuki("wait", tasuki.add("t", "--to", "lead"))
    assert model.asked["helper"][0].model == "claude-haiku-4-5"

    tasuki.profile("coder", runner="claude", fallback="[api]")
    no_credit = Move(status=400, text="Your credit balance is too low to access the Anthropic API.")
    model.script("coder", no_credit, DONE)
    _, taken_over = run(tasuki)["runs"]
    assert (taken_over["runner"], taken_over["cost_usd"]) == ("api", pytest.approx(0.0015))


@pytest.mark.parametrize(
    ("provider", "move", "outcome", "words"),
    [
        (
            "anthropic",
            Move(
                status=400,
                text="Your credit balance is too low",
                error={"type": "invalid_request_error"},
            ),
            "failed",
            "Add credit",
        ),
        (
            "anthropic",
            Move(status=404, error={"type": "not_found_error"}),
            "failed",
            "another model",
        ),
        ("anthropic", Move(stop_reason="refusal"), "failed", "new conversation"),
        ("openai", Move(status=429, error={"code": "insufficient_quota"}), "failed", "Add credit"),
    ],
)
def test_errors_are_sorted(tasuki, model, provider, move, outcome, words):
    [agent] = [agent for agent in BUILT_IN if agent.provider == provider]
    model.serve(agent)
    tasuki.profile("coder", runner=agent)
    model.script("coder", move, move)
    task = run(tasuki, status=1)
    assert task["runs"][-1]["outcome"] == outcome
    assert words in task["question"]["text"]


@pytest.mark.parametrize(
    ("name", "is_free"), [("gpt-oss-20b", True), ("anthropic/claude-sonnet-4.5", False)]
)
def test_a_local_server_is_free_unless_it_leads_to_a_paid_model(
    tasuki, model, configure, name, is_free
):
    model.script("coder", DONE)
    [only] = run(tasuki, "--model", f"local:{name}")["runs"]
    assert (only["cost_usd"] == 0) == is_free


def test_the_reviewer_of_local_work_is_local_too(tasuki, model, configure):
    tasuki.profile("anyone")
    model.script("anyone", DONE)
    model.script("reviewer", DONE)
    tasuki(
        "wait", tasuki.add("t", "--to", "anyone", "--model", "local:own", "--reviewer", "reviewer")
    )
    assert [model.asked[role][0].model for role in ("anyone", "reviewer")] == ["own", "own"]


def test_a_cut_stream_is_paid_for_and_asked_again(tasuki, model, configure):
    half = {"id": "a", "model": "m", "choices": [{"index": 0, "delta": {"content": "half"}}]}
    model.script("coder", Move(stream=[half]), DONE)
    [only] = run(tasuki)["runs"]
    first, second = model.asked["coder"]
    assert first.body == second.body
    assert only["tokens"] > 2000


def test_doctor_tries_each_model_and_each_other_provider(tasuki, model, configure):
    remove_vendors_agents(tasuki)
    with (tasuki.home / "config.toml").open("a") as settings:
        settings.write('[providers.gone]\nbase_url = "http://127.0.0.1:1/v1"\n')
    tasuki.profile("talker", model="openai:gpt-5.1")
    tasuki.profile("unpaid", model="google:gemini-2.5-pro")
    del tasuki.env["GEMINI_API_KEY"]
    model.script("chat", *[lambda asked: use("ping") if "tiny" in asked.model else Move()] * 2)

    findings = [one for one in tasuki.json("doctor") if one["name"] == "api"]

    local, talker, unpaid, gone = findings
    assert [one["status"] for one in findings] == ["ok", "warning", "warning", "warning"]
    assert local["detail"] == "local:tiny:3b answers, and calls tools"
    assert "did not call the tool" in talker["detail"]
    assert "GEMINI_API_KEY is not set" in unpaid["detail"]
    assert "http://127.0.0.1:1/v1 cannot be reached" in gone["detail"]


def test_gc_removes_the_conversation_of_an_ended_task_only(tasuki, model, configure):
    model.script("coder", DONE, PAUSE, DONE)
    run(tasuki)
    run(tasuki, status=1)
    tasuki("gc")
    assert [path.parent.name for path in tasuki.home.glob("boards/*/conversations/*/*")] == ["2"]

    tasuki("retry", 1)
    tasuki("wait", 1)
    assert "cannot be resumed, so a new one starts" in tasuki("logs", 1).stdout
