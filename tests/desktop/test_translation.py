"""The engine's messages in the window: translated, and naming its controls."""

import ast
import re
import shutil
import subprocess
import sys
import sysconfig
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QLocale, QTranslator

import pressmark
from pressmark import collection
from pressmark.i18n import Localization, get_localization, set_localization
from pressmark_desktop.text import control_names
from pressmark_desktop.translation import install_translation
from scripts.update_translations import ROOT, list_engine_messages, update_translation_file

# Only `pressmark local-cluster` gives the message that names this.
COMMAND_LINE_ONLY = {"--port"}
FUNCTION_WORD = re.compile(
    r"\b(?:an|are|by|cannot|for|from|has|is|its?|not?|of|so|than|that|the|to|was|with)\b"
)
# Their strings are patterns, translated already, for programmers, or stages that only the command line shows.
EXEMPT_CALL = re.compile(
    r"(re|regex|warnings)\.\w+|(\w+\.)?(tr|translate)|(Value|Type|Index|Key|Runtime)Error"
    r"|Progress|track_stage|.*\.(iter_batches|map_batches|iter_segments)"
)
EXEMPT_MODULES = (
    # The command line, and what the window prints there before it has a translation.
    *("cli/", "evaluation/qrels.py", "launcher.py", "linux.py"),
    # The words of records and queries, scripts for the server, and prompts for models.
    *("analysis/", "catalogue/jit_warmup.py", "records/availability.py", "records/roles.py"),
    *("formats/bibliography/csl_json.py", "formats/mapping/dialects.py"),
    *("formats/bibliography/builder.py", "formats/marc/builder/contributors.py", "formats/xml/mods.py"),
    *("backends/opensearch/mappings.py", "backends/opensearch/work_scripts.py"),
    *("answering/generation.py", "dense/models/"),
)
# Names, and values that are stored or compared.
EXEMPT_TEXTS = {
    *("Web of Science", "Hidden by the rule", "a user with no name"),
    *("expanded to too many terms", "on the shelf"),
}

parses_source = pytest.mark.skipif(sys.version_info < (3, 15), reason="this Python cannot parse lazy imports")


@pytest.fixture(autouse=True)
def restore_localization(qapp):
    localization, locale = get_localization(), QLocale()
    yield
    set_localization(localization)
    QLocale.setDefault(locale)
    for translator in qapp.findChildren(QTranslator):
        qapp.removeTranslator(translator)


@pytest.fixture(scope="module")
def translation_directory(tmp_path_factory):
    """Return a directory with a pseudo-translation that puts each engine message in guillemets."""
    if sys.platform == "win32" and not shutil.which("pyside6-lupdate", path=sysconfig.get_path("scripts")):
        pytest.skip("PySide6 was installed without its scripts")
    path = tmp_path_factory.mktemp("translations") / "pressmark_fr.ts"
    update_translation_file(path)
    tree = ElementTree.parse(path)
    for message in tree.iterfind("context[name='engine']/message"):
        message.find("translation").text = f"«{message.findtext('source')}»"
    tree.write(path, encoding="utf-8")
    subprocess.run([shutil.which("pyside6-lrelease", path=sysconfig.get_path("scripts")), path], check=True)
    return path.parent


@pytest.fixture
def pseudo_translation(qapp, translation_directory):
    QLocale.setDefault(QLocale("fr_FR"))
    install_translation(qapp, translation_directory)


def test_every_engine_message_reaches_its_translation(pseudo_translation):
    translate = get_localization().translate
    assert [text for text in list_engine_messages() if translate(text) != f"«{text}»"] == []


def test_explanations_and_the_errors_of_jobs_are_translated(pseudo_translation, driver, tmp_path):
    driver.search("soil")
    driver.press_keys("Ctrl+Y")
    assert driver.window.details.explanation.sentence.text().startswith("«First because ")
    (archive := tmp_path / "empty.zip").touch()
    driver.click_menu("Catalogue", "Restore a backup…")
    driver.answer_prompt(archive)
    (directory := tmp_path / "restored").mkdir()
    driver.answer_prompt(directory)
    assert driver.get_dialog().text().startswith("«")


@parses_source
def test_no_error_is_raised_with_an_untranslatable_message():
    builtin = re.compile(r"(Value|Index|Type|Key|Usage|Runtime|Attribute|NotImplemented)Error")
    offenders = [
        f"{path.name}:{node.lineno}"
        for path in (ROOT / "engine").rglob("*.py")
        if "cli" not in path.relative_to(ROOT).parts
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.args
        if node.func.id.endswith("Error") and not builtin.fullmatch(node.func.id)
        if isinstance(node.args[0], ast.JoinedStr | ast.Constant)
    ]
    assert offenders == []


def iter_plain_literals(node):
    """Yield the line and text of each string under `node` that is not a template or otherwise exempt."""
    match node:
        case ast.TemplateStr() | ast.Expr(value=ast.Constant()):
            return
        case ast.Call(func=function) if EXEMPT_CALL.fullmatch(ast.unparse(function)):
            return
        case ast.Constant(value=str(text)):
            yield node.lineno, text
        case ast.JoinedStr(values=parts):
            yield (
                node.lineno,
                "".join(part.value if isinstance(part, ast.Constant) else "x" for part in parts),
            )
        case _:
            for child in ast.iter_child_nodes(node):
                yield from iter_plain_literals(child)


@parses_source
def test_every_sentence_can_be_translated():
    """A sentence is a t-string in the engine, and an argument of `tr` or `translate` in the window."""
    offenders = [
        f"{name}:{line_number}: {text}"
        for package in (ROOT / "engine" / "pressmark", ROOT / "desktop" / "pressmark_desktop")
        for path in package.rglob("*.py")
        if not (name := path.relative_to(package).as_posix()).startswith(EXEMPT_MODULES)
        for line_number, text in iter_plain_literals(ast.parse(path.read_bytes()))
        if len(text.split()) > 2 and FUNCTION_WORD.search(text)
        if text not in EXEMPT_TEXTS and text not in list_engine_messages()
    ]
    assert offenders == []


def test_the_tools_tables_and_an_imports_warnings_are_translated(pseudo_translation, tmp_path):
    (path := tmp_path / "books.csv").write_text("id,title,isbn\n1,Kelp,12\n2,Kelp,\n", encoding="utf-8")
    [problem] = pressmark.import_files(tmp_path / "library", path).problems
    assert (problem.place, problem.cause) == ("«row 2»", "«'12' is not an ISBN and is left out»")
    with pressmark.open(tmp_path / "library") as catalogue:
        reports = (
            collection.check_quality(catalogue),
            collection.create_pull_list(catalogue),
            collection.create_report(catalogue, rows="language"),
            collection.find_acquisitions(catalogue, "2000"),
            collection.find_duplicates(catalogue),
            collection.match_list(catalogue, []),
            collection.take_inventory(catalogue, ["1"]),
        )
    texts = [text for report in reports for text in (report.to_table().title, *report.to_table().headings)]
    texts += [text for ranker in pressmark.rankers().values() for text in (ranker.label, ranker.description)]
    assert [text for text in texts if not text.startswith("«")] == ["BM25"]


@parses_source
def test_messages_name_controls_in_place_of_options(qapp):
    localization = Localization(control_names=control_names.get_control_names())
    texts = map(localization.localize_text, list_engine_messages())
    remaining = {
        name for text in texts for name in re.findall(r"(`pressmark [\w-]+|--[a-z][\w-]*)(?:[^`]*`)?", text)
    }
    assert remaining == COMMAND_LINE_ONLY
    assert localization.localize_text("Run `pressmark check`.") == "Run “Catalogue › Check for damage”."


def test_each_named_control_exists(monkeypatch):
    labels = []
    monkeypatch.setattr(control_names, "translate", lambda _context, text: labels.append(text) or text)
    control_names.get_control_names()
    paths = (path for path in (ROOT / "desktop").rglob("*.py") if path.name != "control_names.py")
    source = "".join(path.read_text(encoding="utf-8") for path in paths)
    assert [label for label in labels if f'"{label}"' not in source and "{0}" not in label] == []
