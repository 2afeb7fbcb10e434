-- No table changes. Cases now hold images, closing words and the steps of earlier turns, which an earlier version would
-- pass over and then misjudge, so it must refuse this store.
SELECT 1;
