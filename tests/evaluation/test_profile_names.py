import pytest

import pressmark


@pytest.mark.parametrize("name", ["Aux", "con", "NUL", "COM1", "lpt9"])
def test_windows_device_name_is_rejected_as_a_profile_name(name, tmp_path, monkeypatch):
    monkeypatch.setenv("PRESSMARK_HOME", str(tmp_path))
    with pytest.raises(pressmark.InputError, match="device name"):
        pressmark.save_profile(pressmark.Profile(), name)
    assert not list(tmp_path.iterdir())
