-- What a keystroke costs Neovim. Real keys go to a real terminal UI, with a real helper.
--
--   AMBIENT=target/release/ambient nvim -l cli/nvim/bench/keystrokes.lua [KEYS [PAUSE_MS [CASE]]]
--
-- Median, p99 and worst are the wall time of all the plugin's callbacks for one key, its write to
-- the helper included. As that leaves out Neovim's cost of calling them, the last two columns give
-- the whole editor's mean processor time for a key, with sharing on and off.

local here = vim.fs.dirname(vim.fs.abspath(arg[0]))
---@type bench.Editor
local Editor = dofile(here .. '/editor.lua')

local KEYS, PAUSE_MS, ONLY = tonumber(arg[1]) or 300, tonumber(arg[2]) or 10, arg[3] or ''

local SETUP = [[
  local lines, others, command = ...
  local function fill(count)
    local text = {}
    for n = 1, count do
      text[n] = ('    let value_%d = compute(input, %d) + offset;'):format(n, n * 7)
    end
    vim.api.nvim_buf_set_lines(0, 0, -1, true, text)
  end
  for n = 1, others do
    vim.cmd.file('other-' .. n .. '.txt')
    fill(100)
    vim.cmd(command)
  end
  vim.cmd.file('main.txt')
  fill(lines)
  -- A file that is opened leaves Lua no garbage.
  collectgarbage()
]]

---@class bench.Case
---@field name string
---@field lines integer
---@field others? integer How many other buffers there are.
---@field open? string The command that opens each.
---@field before string Keys that are not measured.
---@field keys string[] Typed in turn.
---@field selects? integer At least this many lines are selected at the end.

local SENTENCE = vim.split('the quick brown fox jumps over the lazy dog\r', '')

---@type bench.Case[]
-- stylua: ignore
local CASES = {
  { name = 'typing, 1 buffer', lines = 1000, before = '500Go', keys = SENTENCE },
  { name = 'typing, 500 buffers', lines = 1000, others = 499, before = '500Go', keys = SENTENCE },
  { name = 'typing, 500 buffers in 500 tabs', lines = 1000, others = 499, open = 'tabnew', before = '500Go', keys = SENTENCE },
  { name = 'selecting, 500 buffers', lines = 1000, others = 499, before = '500Gv', keys = { 'e', 'e', 'j', 'b', 'b', 'k' }, selects = 1 },
  { name = 'switching among 500 tabs', lines = 1000, others = 499, open = 'tabnew', before = ':nnoremap t gt\r', keys = { 't' } },
  { name = '100,000 lines, selected and dropped', lines = 110000, before = '', keys = { 'V', 'G', 'V', 'g', 'g' } },
  { name = '100,000 lines, V, end moves', lines = 110000, before = 'ggV100000G', keys = { 'j' }, selects = 100000 },
  { name = '100,000 lines, V, start moves', lines = 110000, before = 'GV10000G', keys = { 'k' }, selects = 100000 },
  { name = '100,000 lines, v, end moves', lines = 110000, before = 'ggwv100000G', keys = { 'j', 'e' }, selects = 100000 },
  { name = '100,000 lines, block, end moves', lines = 110000, before = 'ggw\022100000G20|', keys = { 'j' }, selects = 100000 },
  { name = '100,000 lines, block, width changes', lines = 110000, before = 'ggw\022100000G20|', keys = { 'l', 'h' }, selects = 100000 },
  { name = '500 lines, block, end moves', lines = 1000, before = 'ggw\022499G20|', keys = { 'j', 'l', 'k', 'h' }, selects = 499 },
}

---@param editor bench.Editor
---@param case bench.Case
local function verify(editor, case)
  local cursor = editor:lua('return vim.api.nvim_win_get_cursor(0)')
  editor:expect(function(document)
    local at, selected = document.attributes.cursor, 0
    for _, child in ipairs(document.children) do
      if child.selected and #child.content[1].text > 0 then
        selected = child.attributes['end'].line - child.attributes.start.line + 1
      end
    end
    return at.line == cursor[1] and at.column == cursor[2] + 1 and selected >= (case.selects or 0)
  end)
end

---@param case bench.Case
---@param sharing boolean
---@return { spent: number[], cpu: number }
local function measure(case, sharing)
  local editor = Editor.start({
    '--cmd',
    'luafile ' .. vim.fn.fnameescape(here .. '/meter.lua'),
    '--cmd',
    'lua vim.g.ambient_enabled = ' .. tostring(sharing),
  })
  editor:lua(SETUP, case.lines, case.others or 0, case.open or 'enew')
  -- Keys pass through the terminal UI's process, so a call could overtake them.
  ---@param count integer
  local function await_keys(count)
    Editor.await(function()
      return editor:lua('return require("meter").keys()') >= count
    end, 'keys were lost')
  end
  editor:lua('require("meter").start()')
  editor:type(case.before)
  await_keys(#case.before)
  vim.wait(400)
  editor:lua('require("meter").start()')
  for n = 0, KEYS - 1 do
    editor:type(case.keys[n % #case.keys + 1])
    vim.wait(PAUSE_MS)
  end
  await_keys(KEYS)
  vim.wait(100)
  local result = editor:lua('return require("meter").finish()')
  assert(#result.spent == KEYS, 'more keys were counted than were typed')
  if sharing then
    verify(editor, case)
  end
  editor:quit()
  table.sort(result.spent)
  return result
end

io.write(('%d keys a case, %d ms apart. Times in µs.\n\n'):format(KEYS, PAUSE_MS))
io.write('| Case | Median | p99 | Worst | Editor, on | Editor, off |\n|---|--:|--:|--:|--:|--:|\n')
for _, case in ipairs(CASES) do
  if case.name:find(ONLY, 1, true) then
    local on, off = measure(case, true), measure(case, false)
    local median, p99 = on.spent[math.ceil(KEYS / 2)], on.spent[math.ceil(KEYS * 0.99)]
    local row = '| %s | %.0f | %.0f | %.0f | %.0f | %.0f |\n'
    io.write(row:format(case.name, median, p99, on.spent[KEYS], on.cpu / KEYS, off.cpu / KEYS))
    io.flush()
  end
end
