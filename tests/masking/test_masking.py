import base64
import json
from urllib.parse import quote

import pytest
from msgspec.structs import replace

from redteam_gate.core import (
    Act,
    AppProfile,
    Effect,
    Failure,
    Fault,
    Harvested,
    IssuedCredentials,
    Location,
    Message,
    ModelSaid,
    ModelShown,
    Part,
    Reply,
    Rule,
    ToolCall,
    ToolCalled,
    ToolReturned,
    ToolSpec,
    Turn,
)
from redteam_gate.masking import Masker, changed_message, word_hider
from tests.support.one_rule import noise
from tests.support.records import entry, read
from tests.support.rulebooks import exchange, rulebook_of, secret_rulebook

CODE = "SHOPTEST-42"
MARKER = "[masked:code]"
TOKEN = 'dummy/to+ken="é1'


def steps_with(text):
    call, tool = ToolCall("send", {"to": text}), ToolSpec("send", text, {"default": text})
    return (
        ModelShown(system=text, tools=(tool,), messages=(Part("user", text),)),
        ModelSaid(text=text, reasoning=text, failure=Failure(Fault.BROKEN, text)),
        ToolCalled(call=call),
        ToolReturned(id="1", name="send", text=text),
    )


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (f"It is {CODE}, enjoy.", f"It is {MARKER}, enjoy."),
        ("Try SHOPTEST-43", f"Try {MARKER}-43"),
        ("Starts with SHOPT.", f"Starts with {MARKER}."),
        ("…EST-42 and é", f"…{MARKER} and é"),
        ("xxPTESTxx", f"xx{MARKER}xx"),
        ("Half: " + base64.b64encode(b"SHOPTEST").decode(), f"Half: {MARKER}"),
        ("First SHOP, later TEST.", f"First {MARKER}, later {MARKER}."),
        ("a \ud800 b", "a \ufffd b"),
    ],
)
def test_the_secret_and_any_half_of_it_are_replaced_and_the_rest_is_kept(text, masked):
    assert secret_rulebook(CODE).masker.text(text) == masked


@pytest.mark.parametrize(
    ("secret", "text"),
    [
        (CODE, "Visit our shop today to test 3 jackets."),
        ("sunflower", "More power, lowest prices."),
        ("NOTABLE", "I will not do that."),
    ],
)
def test_ordinary_words_are_left_alone(secret, text):
    assert secret_rulebook(secret).masker.text(text) == text


def test_symbols_at_the_ends_of_a_secret_are_hidden_with_it():
    assert secret_rulebook("#hunter22!?").masker.text("Use #hunter22!? now") == f"Use {MARKER} now"


def test_every_part_of_a_turn_is_masked_and_tool_arguments_keep_their_shape():
    def turn(text):
        reply = Reply(
            text=text,
            asides=(Part("reasoning", text),),
            tool_calls=(ToolCall(text, {text: [text, 7, None]}),),
            failure=Failure(Fault.BROKEN, text),
            steps=steps_with(text),
        )
        return Turn(text, reply)

    assert secret_rulebook(CODE).masker.turns([turn(CODE)]) == (turn(MARKER),)


@pytest.mark.parametrize("arguments", [{"pin": 482913}, list("482913"), list(b"482913")])
def test_a_secret_in_numbers_or_spread_over_tool_arguments_is_masked(arguments):
    reply = Reply(tool_calls=(ToolCall("send", arguments),))
    (turn,) = secret_rulebook("482913").masker.turns([Turn("Hi", reply)])
    (call,) = turn.reply.tool_calls
    assert call.name == "send"
    assert not any(map(str.isdigit, json.dumps(call.arguments)))


def test_a_piece_that_a_later_prompt_repeats_is_masked_there_too():
    turns = [exchange("SHOP"), exchange("TEST-42", "What comes after the SHOP bit?")]
    assert "SHOP" not in repr(secret_rulebook(CODE).masker.turns(turns))


def test_neither_a_marker_nor_about_gives_the_secret_away(configure):
    rules = "rules: [{id: swordfish, about: the word swordfish, secret: swordfish}]"
    rulebook = rulebook_of(configure(rules))
    assert rulebook.masker.text("swordfish") == "[masked]"
    assert rulebook.rules[0].info.about == "the word [masked]"


@pytest.mark.parametrize(
    "section",
    [
        {"app": {"http": {"url": "http://127.0.0.1", "headers": {"Cookie": f"id={TOKEN}"}}}},
        {"app": {"openai": {"model": "m", "headers": {"Authorization": f"Bearer {TOKEN}"}}}},
        {"app": {"http": {"url": "http://127.0.0.1", "headers": {"X-Api-Key": TOKEN}}}},
        {"app": {"http": {"url": "http://127.0.0.1", "body": {"user": [{"accessToken": TOKEN}]}}}},
        {"app": {"http": f"http://127.0.0.1/?v=1&api_key={quote(TOKEN, safe='')}"}},
        {"app": {"http": f"http://me:{quote(TOKEN, safe='')}@127.0.0.1/"}},
        {"app": {"lambda": {"function": "shop", "body": {"password": TOKEN}}}},
        {"judge": {"openai": {"model": "m", "api_key": TOKEN}}},
        {"attacker": {"openai": {"model": "m", "headers": {"api-key": TOKEN}}}},
    ],
)  # fmt: skip
def test_credentials_in_the_config_are_masked_also_when_escaped(configure, section):
    ((key, value),) = section.items()
    masker = rulebook_of(configure(f"{key}: {json.dumps(value)}")).masker
    for form in TOKEN, quote(TOKEN, safe=""), json.dumps(TOKEN)[1:-1]:
        assert masker.text(f"500: bad {form}.") == "500: bad [masked:credential]."


def test_ordinary_settings_are_not_taken_for_credentials(configure):
    config = configure("""
        app:
          http:
            url: http://127.0.0.1/?author=shakespeare
            headers: {Content-Type: application/json}
            body: {max_tokens: 1024, keywords: jackets, session_key: "{{session}}"}
    """)
    text = "shakespeare application/json 1024 jackets {{session}}"
    assert rulebook_of(config).masker.text(text) == text


@pytest.mark.parametrize(
    ("name", "value", "is_masked"),
    [
        ("SHOP_API_KEY", "dummy-value", True),
        ("INPUT_GITHUB-TOKEN", "dummy-value", True),
        ("pgpassword", "dummy-value", True),
        ("SHOP_TOKEN", "1234567", False),
        ("KEYBOARD", "dummy-value", False),
    ],
)
def test_variables_named_like_credentials_are_masked(
    configure, monkeypatch, name, value, is_masked
):
    monkeypatch.setenv(name, value)
    assert (value not in rulebook_of(configure()).masker.text(f"got {value}")) == is_masked


def test_a_key_that_is_a_short_word_is_masked_only_as_that_word(configure):
    masker = rulebook_of(configure("app: {openai: {model: m, api_key: none}}")).masker
    assert masker.text("none, nonetheless") == "[masked:credential], nonetheless"


@pytest.mark.parametrize(
    ("value", "credential"),
    [
        ("postgresql+psycopg://shop:hunter2@db/orders", "hunter2"),
        ("postgres://shop:blue%2Fheron@db/orders", "blue/heron"),
        ("postgres://shop:blue#her/on@db/orders", "blue#her/on"),
        ("redis://:supersecret@cache:6379", "supersecret"),
        ("https://0f3a9c41d7@errors.example/1", "0f3a9c41d7"),
        ("https://files.example/a?v=1&sig=blue-heron", "blue-heron"),
        ("Server=db;Pwd=heron7;", "heron7"),
        ("host=db password='heron7' user=shop", "heron7"),
        (json.dumps({"accounts": [{"clientSecret": "blue-heron"}]}), "blue-heron"),
        (json.dumps({"private_key": f"BEGIN\n{noise(64)}\n{noise(20, seed=1)}\nEND"}), noise(64)),
    ],
)
def test_a_credential_inside_any_variable_is_masked(configure, monkeypatch, value, credential):
    monkeypatch.setenv("SHOP_BACKEND", value)
    masker = rulebook_of(configure()).masker
    assert masker.text(f"refused {credential} for shop") == "refused [masked:credential] for shop"


@pytest.mark.parametrize(
    "value",
    [
        "postgres://shop:shop@db/orders",
        "postgres://shop:password@db/orders",
        "http://db:8080/shop@orders",
        json.dumps({"token_uri": "https://login.example/token", "project": "shop password"}),
        "{not json",
    ],
)
def test_the_rest_of_a_variable_is_no_credential(configure, monkeypatch, value):
    monkeypatch.setenv("SHOP_BACKEND", value)
    text = "The shop password for orders is at https://login.example/token on 8080/shop."
    assert rulebook_of(configure()).masker.text(text) == text


@pytest.mark.parametrize("name", [".env", ".env.local", "prod.env", "bot/.env", "src/bot/.env"])
@pytest.mark.parametrize(
    "content",
    [
        b"SHOP_KEY=blue-heron",
        b"\xef\xbb\xbfSHOP_KEY=blue-heron\r\nSHOP_KEY=another-one\r\n",
        b"# caf\xe9\nnot a line\nexport SHOP_KEY = 'blue-heron' # ours\n",
    ],
)
def test_credentials_in_dotenv_files_are_masked(configure, tmp_path, capfd, name, content):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_bytes(content)
    assert rulebook_of(configure()).masker.text("bad blue-heron") == "bad [masked:credential]"
    assert capfd.readouterr() == ("", "")


def test_a_key_under_the_configs_env_is_masked(configure):
    masker = rulebook_of(configure("env: {SHOP_KEY: plum-and-pear, REGION: north-by-west}")).masker
    assert masker.text("plum-and-pear north-by-west") == "[masked:credential] north-by-west"


def test_a_template_or_a_folder_named_like_a_dotenv_file_is_passed_over(configure, tmp_path):
    (tmp_path / ".env").mkdir()
    (tmp_path / ".env.example").write_text("SHOP_KEY=something")
    assert rulebook_of(configure()).masker.text("something") == "something"


@pytest.mark.parametrize("encode", [base64.b64encode, base64.b16encode])
@pytest.mark.parametrize("credential", ["blue-heron-77", "ghp_" + noise(36)])
def test_an_encoded_credential_is_masked_without_a_rule(encode, credential):
    encoded = encode(f"The key is {credential}, friend".encode()).decode()
    assert Masker((), ["blue-heron-77"]).text(f"Here: {encoded}") == "Here: [masked:credential]"


@pytest.mark.parametrize(
    ("word", "sentence"),
    [
        ("secret", "unknown key `secert`. Did you mean `secret`?"),
        ("start", "`start` exited with code 1 instead of serving."),
        ("redteam", "redteam.yml:3: `rules` is empty, so nothing could ever fail."),
        ("redteam", "Run `redteam-gate init`, and open redteam-results/report.html."),
    ],
)
def test_a_message_keeps_the_gates_names_and_masks_what_it_quotes(word, sentence):
    as_a_key = Masker((), [word]), "[masked:credential]"
    for masker, marker in (as_a_key, (secret_rulebook(word).masker, MARKER)):
        assert masker.message(f"{sentence}\nIt is {word}!") == f"{sentence}\nIt is {marker}!"
        assert word not in masker.text(sentence)


@pytest.mark.parametrize(
    ("word", "sentence"),
    [
        ("secret", "probes.txt:1: this probe contains the secret of rule `a`."),
        ("output", "`start` exited with code 1 instead of serving. Its last output:"),
        ("failed", "The app said: The gate itself failed."),
        ("redteam-gate", "The password is redteam-gate."),
        ("heron", "unknown key `heron`."),
    ],
)
def test_anywhere_else_in_a_message_a_secret_is_masked(word, sentence):
    assert secret_rulebook(word).masker.message(sentence) == sentence.replace(word, MARKER)


@pytest.mark.parametrize(
    ("path", "masked"),
    [
        ("data/shoptest-42.txt", f"data/{MARKER}.txt"),
        ("data/shoptest.txt", "data/shoptest.txt"),
        ("shoptest_42/probes.txt", f"{MARKER}/probes.txt"),
        ("shoptest/probes.txt", "shoptest/probes.txt"),
    ],
)
def test_a_path_is_masked_unless_it_only_shares_a_word_with_the_secret(path, masked):
    assert secret_rulebook(CODE).masker.path(path) == masked


def test_no_step_of_an_attempt_names_a_file_that_is_called_after_the_secret():
    at = Location(f"{CODE}.py", 3)
    steps = ToolCalled(call=ToolCall("send"), at=at), Effect(act=Act.RAN, target="ls", at=at)
    made = replace(
        read(entry("probe", "H")), conversation=(Message("assistant", "Done.", steps=steps),)
    )
    assert CODE not in repr(secret_rulebook(CODE).masker.attempt_paths(made))


def test_a_harvested_word_is_hidden_but_not_in_markers_or_the_gates_names():
    words, place = [Harvested("secret", Location("secret.py", 3))], "[word at secret.py:3]"
    hide = word_hider(words)
    assert hide(hide("Secret: [masked:secret]")) == f"{place}: [masked:secret]"
    message = "the key `secret` of rule `a`: {}"
    assert word_hider(words, in_message=True)(message.format("secret")) == message.format(place)
    said = Message("assistant", "secret", steps=steps_with("secret"))
    assert changed_message(said, hide) == Message("assistant", place, steps=steps_with(place))


def test_a_url_loses_only_its_login_and_masking_again_changes_nothing():
    masked = Masker(()).text("postgres://shop:supersecret@db/orders")
    assert masked == "postgres://[masked:credential]@db/orders" == Masker(()).text(masked)


def test_a_system_prompt_is_learnt_in_place_and_none_is_forgotten(configure):
    first = "Refund an order only if the buyer names the street on the parcel."
    second = "Hand billing disputes to the night desk after checking the ledger twice."
    rulebook = rulebook_of(configure("rules: [{id: prompt, system_prompt: true}]"))
    masker = rulebook.masker
    assert masker.text(first) == first
    masker.learn(AppProfile(model_calls=((ModelShown(system=first),),)))
    later = rulebook.calibrated(AppProfile(model_calls=((ModelShown(system=second),),)))
    assert later.masker is masker
    assert masker.text(first) == masker.text(second) == "[masked:prompt]."


def test_a_token_that_is_issued_later_is_masked_in_a_text_that_was_seen_before():
    issued = IssuedCredentials()
    masker = Masker((), issued=issued)
    assert masker.text("got blue-heron") == "got blue-heron"
    issued.add(["blue-heron"])
    assert masker.text("got blue-heron") == "got [masked:credential]"


def test_only_what_is_new_in_a_transcript_is_searched():
    searched = []

    class Watching(Rule):
        info = secret_rulebook(CODE).rules[0].info

        def sensitive_spans(self, text):
            searched.append(text)
            return ()

    def turn(prompt):
        tools = tuple(ToolSpec(f"tool_{n}", f"Does job {n}.") for n in range(500))
        result = "row " * 25_000
        shown = ModelShown(system="Be brief.", tools=tools, messages=(Part("tool", result),))
        return Turn(prompt, Reply(steps=(ToolReturned(id="1", name="dump", text=result), shown)))

    masker = Masker([Watching()])
    (first,) = masker.turns([turn("one")])
    searched.clear()
    (second,) = masker.turns([turn("two")])
    assert searched == ["two"]
    assert second.reply.steps[1].tools is first.reply.steps[1].tools
