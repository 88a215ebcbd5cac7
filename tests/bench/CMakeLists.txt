slicegate_test(bench_test SOURCES bench_test.cpp tables_test.cpp LIBRARIES slicegate_tables)
set_target_properties(bench_test PROPERTIES UNITY_BUILD ${SLICEGATE_UNITY})

add_dependencies(bench_test slicegate-tables)
add_test(NAME TableStudies.TheProgramRuns COMMAND slicegate-tables --seconds 0 --cache 32 --cache 4096)
add_test(NAME TableStudies.TheProgramRefusesABadNumber COMMAND slicegate-tables --seconds soon)
set_tests_properties(TableStudies.TheProgramRefusesABadNumber PROPERTIES
                     PASS_REGULAR_EXPRESSION "--seconds takes a whole number")
