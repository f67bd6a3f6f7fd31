import shutil
from queue import Queue

from cockpit.base.file_watcher import Watcher


def test_a_folder_that_is_removed_and_made_again_is_still_watched(tmp_path):
    (folder := tmp_path / "pending").mkdir()
    news = Queue()
    watcher = Watcher(news.put)
    try:
        watcher.watch([folder])
        assert news.get(timeout=30) == set()
        shutil.rmtree(folder)
        folder.mkdir()
        assert folder in news.get(timeout=30)
        watcher.watch([folder])
        while news.get(timeout=30):  # until the new watch is in place
            pass
        (folder / "a.md").touch()
        assert news.get(timeout=30) == {folder / "a.md"}
    finally:
        watcher.close()
