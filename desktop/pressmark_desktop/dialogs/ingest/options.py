"""The import's less common options, and the settings that its source has stored."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from pressmark_desktop.dialogs.ingest.columns import ColumnTable
from pressmark_desktop.widgets.buttons import create_button
from pressmark_desktop.widgets.check_boxes import CheckBox
from pressmark_desktop.widgets.combo_boxes import create_combo_box
from pressmark_desktop.widgets.file_dialogs import PathEdit, ask_directory, ask_file
from pressmark_desktop.widgets.layouts import create_row, wrap_layout
from pressmark_desktop.widgets.text_labels import Label
from pressmark_desktop.workers.import_tasks import ImportOptions, PreviewResult


class OptionsForm(QFormLayout):
    """The controls under "More options", including those that save and load the mapping of `columns`."""

    changed = Signal()
    """An option has changed that affects how the files are read."""

    def __init__(self, columns: ColumnTable) -> None:
        super().__init__()
        self.source = QLineEdit(placeholderText=self.tr("Name one if the ids may clash with another file's"))
        self.source.setAccessibleName(self.tr("Source"))
        self.preset = create_combo_box(self.tr("Library system"), [(None, self.tr("Recognise it"))])
        self.mapping = PathEdit(self.tr("MARC mapping"), ask_file)
        self.fulltext = PathEdit(self.tr("Folder of full texts"), ask_directory)
        self.replace = CheckBox(self.tr("This is the source's full export: delete the records that it lacks"))
        self.force = CheckBox(self.tr("Allow a mass replacement or deletion"))
        self.source.editingFinished.connect(self._on_source_edited)
        self.preset.activated.connect(self.changed)
        self.mapping.changed.connect(self.changed)
        self._saved_columns = wrap_layout(
            create_row(
                create_button(self.tr("Use saved columns…"), columns.load_mapping),
                create_button(self.tr("Save these columns…"), columns.save_mapping),
                None,
            )
        )
        self.addRow(self.tr("Columns"), self._saved_columns)
        for control in (self.source, self.preset, self.mapping, self.fulltext):
            self.addRow(control.accessibleName(), control)
        self.addRow(self.replace)
        self.addRow(self.force)
        self.setRowVisible(self._saved_columns, False)

    def get_options(self) -> ImportOptions:
        """Return the import options that these controls set, with defaults for the others."""
        return ImportOptions(
            source=self.source.text().strip() or None,
            preset=self.preset.currentData(),
            mapping=self.mapping.get_path(),
            fulltext=self.fulltext.get_path(),
            replace=self.replace.isChecked(),
            force=self.force.isChecked(),
        )

    def set_preview(self, result: PreviewResult, *, has_other_files: bool) -> None:
        """Show the controls for the file of `result`, and those for MARC if the import `has_other_files`."""
        is_spreadsheet = bool(result.preview.columns)
        self.setRowVisible(self._saved_columns, is_spreadsheet)
        for control in (self.preset, self.mapping):
            self.setRowVisible(control, has_other_files or not is_spreadsheet)
        for name, label in result.presets.items() if self.preset.count() == 1 else ():
            self.preset.addItem(label, name)

    def _on_source_edited(self) -> None:
        """Emit `changed` if the source's name has been modified."""
        if self.source.isModified():
            self.source.setModified(False)
            self.changed.emit()


class StoredSettingsRow(QWidget):
    """Describes the settings that a source has stored, and offers to reset them. Hidden without any."""

    def __init__(self) -> None:
        super().__init__()
        self.description = Label(wrap=True, secondary=True)
        self.reset_box = CheckBox(self.tr("Forget them"))
        layout = create_row(self.description, self.reset_box)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def set_preview(self, result: PreviewResult) -> None:
        """Describe the stored settings of the source of `result`."""
        settings = result.stored_settings
        descriptions = [
            result.presets.get(settings.preset, settings.preset),
            self.tr("your MARC mapping") * bool(settings.mapping),
            settings.encoding,
            *(
                self.tr("“{0}” as {1}").format(heading, result.fields.get(field, field))
                for heading, field in settings.columns.items()
            ),
        ]
        text = "; ".join(filter(None, descriptions))
        self.description.setText(
            self.tr("Settings remembered for the source “{0}”: {1}").format(result.source, text)
        )
        self.setVisible(bool(text))
