import json

import pytest
from click.testing import CliRunner

import tokviz
from tests.faulty import METASPACE, write_tokenizer
from tokviz.analysis.diagnose import all_findings, corrected_config, quick_findings
from tokviz.analysis.vocabulary.overview import overview
from tokviz.cli import commands
from tokviz.core.alphabet import BYTE_ALPHABET
from tokviz.core.progress import Progress
from tokviz.formats.config import ROLES
from tokviz.sources import catalog

pytestmark = pytest.mark.engine
# As DeepSeek V3's, it names none of the class's own tokens.
LLAMA = {"tokenizer_class": "LlamaTokenizerFast", "model_max_length": 7} | dict.fromkeys(ROLES[:3])


def findings_of(source):
    return {finding.code: finding for finding in all_findings(tokviz.load(source), Progress())}


def test_a_sound_tokenizer_has_no_findings(tmp_path):
    assert findings_of(write_tokenizer(tmp_path)) == {}


@pytest.mark.parametrize("name", [model.name for model in catalog.vocabularies() if model.vocabulary.standard])
def test_the_catalog_has_no_faults(load, name):
    assert [finding for finding in quick_findings(load(name)) if finding.is_fault] == []


def test_a_llama_class_over_bytes_shows_the_empty_list_and_its_remedy_works(tmp_path):
    folder = write_tokenizer(tmp_path, config=LLAMA)
    assert (
        "你好 would become [] instead of [228, 189, 160, 229, 165, 189]"
        in findings_of(folder)["class-mismatch"].message
    )
    corrected = corrected_config(tokviz.load(folder))
    assert json.loads(corrected) == LLAMA | {"tokenizer_class": "PreTrainedTokenizerFast"}
    (folder / "tokenizer_config.json").write_bytes(corrected)
    assert findings_of(folder) == {}


def test_metaspace_over_bytes_drops_text(tmp_path):
    finding = findings_of(write_tokenizer(tmp_path, pre_tokenizer=METASPACE))["drops-text"]
    assert "Chinese" in finding.problem
    assert "becomes []" in finding.problem
    assert "ByteLevel" in finding.remedy


@pytest.mark.parametrize(("byte", "is_fault"), [(0xE4, True), (0xFF, False)])
def test_a_missing_byte_matters_only_if_text_can_hold_it(tmp_path, byte, is_fault):
    entries = [*BYTE_ALPHABET.replace(BYTE_ALPHABET[byte], ""), "he"]
    finding = findings_of(write_tokenizer(tmp_path, entries))["missing-bytes"]
    assert (f"{byte:02X}" in finding.problem, finding.is_fault) == (True, is_fault)


def test_an_entry_that_no_merge_makes_is_unreachable(tmp_path):
    finding = findings_of(write_tokenizer(tmp_path, [*BYTE_ALPHABET, "he", "xyz"]))["unreachable-entries"]
    assert "“xyz” (257)" in finding.problem


def test_a_config_token_that_the_vocabulary_lacks(tmp_path):
    assert "missing-config-token" in findings_of(write_tokenizer(tmp_path, config={"eos_token": {"content": "<e>"}}))


def test_a_token_that_transformers_moves_is_named(tmp_path):
    config = {"added_tokens_decoder": {"300": {"content": "<e>", "special": True}}}
    assert (
        "the ID 300, but transformers numbers it 257"
        in findings_of(write_tokenizer(tmp_path, config=config))["moved-token"].problem
    )


def test_where_versions_disagree_the_file_stands_and_a_finding_says_so(tmp_path):
    folder = write_tokenizer(tmp_path, config=LLAMA | {"bos_token": "he", "add_bos_token": True})
    assert tokviz.load(folder).leading_ids == []
    assert "“he …” in transformers 4.57 and “…” in 5.27" in findings_of(folder)["versions-disagree"].problem


def test_deepseek_v3s_own_folder_has_no_error(shared):
    findings = {finding.code: finding for finding in quick_findings(tokviz.load(shared / "vocabularies/deepseek-v3"))}
    assert "5.0 to 5.21" in findings["class-mismatch"].problem
    assert all(finding.severity != "error" for finding in findings.values())


def test_baked_settings_and_a_lossy_round_trip(load):
    codes = {finding.code for finding in quick_findings(load("sentence-transformers/all-MiniLM-L6-v2"))}
    assert {"baked-truncation", "baked-padding", "lossy-round-trip", "unknown-text"} <= codes


def test_deepseeks_make_up(load):
    assert overview(load("deepseek-v4")).make_up == {"special": 3, "bytes": 256, "merges": 127_741, "added": 1_280}


def test_the_command_prints_findings_as_text_and_json(tmp_path):
    arguments = ["inspect", "-t", str(write_tokenizer(tmp_path, config=LLAMA))]
    (finding,) = json.loads(CliRunner().invoke(commands, [*arguments, "--json"]).stdout)["findings"]
    assert (finding["code"], finding["severity"]) == ("class-mismatch", "warning")
    text = CliRunner().invoke(commands, arguments).stdout
    assert finding["message"] in text
    assert "257 = 256 bytes + 1 merges" in text
