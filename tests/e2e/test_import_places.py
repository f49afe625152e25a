"""An error that the board finds in an imported row says where the row is."""


def test_a_sheets_row_is_named_by_its_line_and_its_number(tasuki):
    sheet = tasuki.folder / "tasks.csv"
    sheet.write_text('title,body,after\na,"two\nlines",\nb,,nothing\n')
    error = tasuki.refused("import", str(sheet))
    assert "Line 4 (row 3): " in error
    assert error.count("Line") == 1
