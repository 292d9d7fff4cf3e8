import random

from docbeam.transforms.parse.pdf.geometry import Rect, clusters


def test_clusters_do_not_depend_on_the_order_of_drawing():
    chance = random.Random(0)
    rects, x, y = [], 0, 0
    for _ in range(300):  # strokes that mostly follow one another
        reach = 3 if chance.random() < 0.9 else 80
        x, y = x + chance.randint(-reach, reach), y + chance.randint(-reach, reach)
        rects.append(Rect(x, y, x + 1, y + 1))
    drawn = list(map(set, clusters(rects, 2)))
    assert len(drawn) > 5
    assert drawn == list(map(set, clusters(chance.sample(rects, len(rects)), 2)))
