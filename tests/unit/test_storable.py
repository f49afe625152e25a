"""A run's error is stored without secrets and within a limit, whatever its parameters hold."""

from tasuki.domain.messages import Message
from tasuki.domain.text import size
from tasuki.secrets.masking import Mask
from tasuki.worker.storable import storable_message

SECRET = "0123-a-secret-value"
MASK = Mask({"SERVICE_TOKEN": SECRET})
LIMIT = 12_000


def test_a_secret_in_a_nested_parameter_is_masked():
    inner = Message("check_results.command", shell=f"login {SECRET}")
    stored = storable_message(Message("check_results.passed", command=inner), MASK, 1)
    assert str(stored) == "`login [secret]` passed."


def test_one_large_parameter_is_cut_and_the_code_is_kept():
    stored = storable_message(Message("worker.setup_failed", report="x" * 50_000 + "end"), MASK, 7)
    assert stored.code == "worker.setup_failed"
    assert size(str(stored)) <= LIMIT
    assert "tasuki logs 7" in str(stored)
    assert str(stored).endswith("end")


def test_many_parameters_stay_within_the_limit_together():
    parts = [f"{SECRET} {'é' * 2000}" for _ in range(50)]
    stored = storable_message(Message("text.paragraphs", parts=parts), MASK, 1)
    assert size(str(stored)) <= LIMIT
    assert SECRET not in repr(stored)
