import pytest

from tests.trainer.tabular.tables import Detector, table


@pytest.fixture(scope="session")
def detector():
    return Detector(*table())


@pytest.fixture(scope="session")
def unsupervised():
    return Detector(*table(labeled=0))


@pytest.fixture(scope="session")
def on_clean_data():
    return Detector(*table(hidden=0))


@pytest.fixture(scope="session")
def unsupervised_on_clean_data():
    return Detector(*table(hidden=0, labeled=0))


@pytest.fixture(params=["detector", "unsupervised", "on_clean_data", "unsupervised_on_clean_data"])
def each_detector(request):
    return request.getfixturevalue(request.param)
