-- Replays a keystroke trace through Neovim, while `ambient limits record` samples the answer's sizes.
--
--   nvim -l cli/nvim/bench/replay.lua TRACE SAMPLES [PAUSE_MS]
--
-- TRACE is JSON, gzipped or not, in the format of github.com/josephg/editing-traces:
-- `{startContent, endContent, txns: [{patches: [[position, deleted, inserted]]}]}`, in code points.
-- Such a trace has edits and no keys, so each is made through the API, with the cursor after it.

local here = vim.fs.dirname(vim.fs.abspath(arg[0]))
---@type bench.Editor
local Editor = dofile(here .. '/editor.lua')

local path, samples, pause_ms = arg[1], arg[2], tonumber(arg[3] or 2)
if not (path and samples and pause_ms) then
  print('Usage: nvim -l replay.lua TRACE SAMPLES [PAUSE_MS]\n')
  os.exit(2)
end

-- With these flags, gzip passes on what is not compressed.
local unpacked = vim.system({ 'gzip', '-dcf', '--', path }):wait()
assert(unpacked.code == 0, unpacked.stderr)
local trace = vim.json.decode((unpacked.stdout:gsub('^\239\187\191', '')))
assert(
  type(trace) == 'table' and trace.txns and trace.endContent,
  path .. ' is not an editing trace'
)

local editor = Editor.start({ (vim.fs.basename(path):gsub('%..*', '')) .. '.txt' })
editor:lua([[
  -- Code points in each line, with its line break.
  local lengths = { 1 }
  local function place(position)
    local row = 1
    while position >= lengths[row] do
      position, row = position - lengths[row], row + 1
    end
    return row, vim.str_byteindex(vim.api.nvim_buf_get_lines(0, row - 1, row, true)[1], 'utf-32', position)
  end
  function Patch(position, deleted, inserted)
    local row, column = place(position)
    local end_row, end_column = place(position + deleted)
    local lines = vim.split(inserted, '\n')
    vim.api.nvim_buf_set_text(0, row - 1, column, end_row - 1, end_column, lines)
    for _ = row, end_row do
      table.remove(lengths, row)
    end
    for i, line in ipairs(vim.api.nvim_buf_get_lines(0, row - 1, row - 1 + #lines, true)) do
      table.insert(lengths, row - 1 + i, vim.str_utfindex(line, 'utf-32') + 1)
    end
    vim.api.nvim_win_set_cursor(0, { row + #lines - 1, (#lines == 1 and column or 0) + #lines[#lines] })
  end
  vim.o.undolevels = -1
  vim.cmd.startinsert()
]])
editor:lua('Patch(0, 0, ...)', trace.startContent or '')
editor:expect(function()
  return true
end)

local size_before = math.max(vim.fn.getfsize(samples), 0)
local recorder = editor:run({ 'limits', 'record', 'nvim', '--output', vim.fs.abspath(samples) })
Editor.await(function()
  return vim.fn.getfsize(samples) > size_before
end, 'the recorder took no sample')
for _, transaction in ipairs(trace.txns) do
  editor:lua('for _, patch in ipairs(...) do Patch(unpack(patch, 1, 3)) end', transaction.patches)
  vim.wait(pause_ms)
end

local lines = editor:lua('return vim.api.nvim_buf_get_lines(0, 0, -1, true)')
assert(table.concat(lines, '\n') == trace.endContent, 'the buffer is not what the trace ends with')
editor:expect(function(document)
  return document.attributes.lines == #lines
end)
recorder:kill('sigint')
local recorded = recorder:wait()
editor:quit()
assert(recorded.code == 0 and recorded.signal == 0, recorded.stderr)
io.write(('Replayed %d transactions.\n%s%s'):format(#trace.txns, recorded.stdout, recorded.stderr))
