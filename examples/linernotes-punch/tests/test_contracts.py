from linernotes_punch import NearestCentre, punch

from linernotes import testing


def test_punch():
    testing.check_extractor(punch)


def test_nearest_centre():
    testing.check_classifier(NearestCentre())
