"""Creates the controllers of one window and connects them."""

from PySide6.QtCore import QObject

from pressmark_desktop.controllers.catalogue_controller import CatalogueController
from pressmark_desktop.controllers.job_controller import JobController
from pressmark_desktop.controllers.messages import MessageBus
from pressmark_desktop.controllers.search_controller import SearchController
from pressmark_desktop.controllers.selection import Selection
from pressmark_desktop.controllers.user_data_controller import UserDataController
from pressmark_desktop.workers.query_worker import QueryWorker


class Controllers(QObject):
    """The controllers that views, dialogs and actions receive. It has no behaviour of its own."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.messages = MessageBus(self)
        self.catalogue = CatalogueController(self, self.messages, is_kiosk=False)
        self.selection = Selection(self)
        self.search = SearchController(self, self.catalogue, self.selection)
        self.jobs = JobController(self, self.catalogue, self.messages)
        self.user_data = UserDataController(self, self.catalogue, self.search, self.messages)
        self.answer_worker = QueryWorker(self)

    @property
    def is_idle(self) -> bool:
        """Whether no worker thread has a result to deliver."""
        workers = (self.catalogue.worker, self.search.dense_worker, self.answer_worker)
        return all(worker.is_idle for worker in workers)

    def close(self) -> None:
        """Stop the worker threads and close the catalogue."""
        self.answer_worker.stop()
        self.search.dense_worker.stop()
        self.catalogue.close()
