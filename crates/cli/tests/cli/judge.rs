use assize_mock::Mock;

use crate::harness::Project;

#[test]
fn a_file_is_judged() {
    let mock = Mock::passing();
    Project::judged_by(&mock).cases("a.jsonl", 3).run("judge a.jsonl").exits(0).says("Passed 3 of 3 judged, 0 errors");
}
