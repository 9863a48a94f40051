-- Selections of every kind over awkward text, against Neovim's own idea of what is selected.
-- Run with `nvim --clean -l cli/nvim/test/regions.lua`.

vim.opt.runtimepath:prepend(vim.fs.dirname(vim.fs.dirname(vim.fs.abspath(arg[0]))))
local regions = require('ambient.region')
local fn = vim.fn

local PIECES = {
  'a',
  'bc',
  'def ',
  '\t',
  '日',
  '本語',
  'é',
  'e\204\129',
  '😀',
  '👩‍🔬',
  '"',
  '\\',
  '\1',
  '\0',
}
local UNBOUNDED = { bytes = 1e6, lines = 1e6 }
math.randomseed(7)
vim.o.report = 1000

local function fill(pieces)
  local lines = {}
  for row = 1, 50 do
    lines[row] = ''
    for _ = 1, math.random(0, 8) do
      lines[row] = lines[row] .. pieces[math.random(#pieces)]
    end
  end
  vim.api.nvim_buf_set_lines(0, 0, -1, true, lines)
  return lines
end

local function move()
  return ('%dG%d|'):format(math.random(50), math.random(20))
end

local function choose(kind, ragged)
  local keys = move() .. kind .. move() .. (ragged and '$' or '')
  vim.cmd('normal! \27' .. keys)
  local from, to = fn.getpos('v'), fn.getpos('.')
  if from[2] > to[2] or (from[2] == to[2] and from[3] > to[3]) then
    from, to = to, from
  end
  return { kind = kind, from = from, to = to, ragged = ragged and kind == regions.BLOCK }, keys
end

local function read(region, bound)
  local pieces, cut = regions.read(0, region, bound)
  return vim.json.decode('"' .. table.concat(pieces) .. '"'), cut
end

--- Vimscript's lines as text. In them a newline stands for a NUL.
local function joined(rows)
  return (table.concat(rows, '\0'):gsub('[%z\n]', { ['\0'] = '\n', ['\n'] = '\0' }))
end

local function expect(holds, promise, facts)
  assert(holds, promise .. ' ' .. vim.inspect(facts))
end

for round = 1, 6000 do
  vim.o.selection = round % 4 == 0 and 'exclusive' or 'inclusive'
  local lines, kind = fill(PIECES), ({ 'v', 'V', regions.BLOCK })[round % 3 + 1]
  local region, keys = choose(kind, kind == 'v' and round % 5 == 0)
  local wanted = joined(fn.getregion(region.from, region.to, { type = kind }))
  local whole, cut = read(region, UNBOUNDED)
  if round % 2 == 0 then
    require('ambient.lines').forget()
  end
  local facts =
    { lines = lines, keys = keys, option = vim.o.selection, wanted = wanted, got = whole }
  expect(whole == wanted and not cut, 'a selection is what getregion() gives', facts)

  facts.bound = { bytes = math.random(1, 600), lines = math.random(1, 50) }
  facts.got, cut = read(region, facts.bound)
  expect(vim.startswith(wanted, facts.got), 'a bounded selection is a start of the whole', facts)
  expect(#facts.got <= facts.bound.bytes, 'a selection keeps to its bound', facts)
  expect(cut or facts.got == wanted, 'a selection that lost text says so', facts)
  expect(bit.band(wanted:byte(#facts.got + 1) or 0, 0xC0) ~= 0x80, 'no character is split', facts)
  if kind ~= regions.BLOCK and #vim.split(wanted, '\n') <= facts.bound.lines then
    expect(#facts.got > math.min(#wanted, facts.bound.bytes) - 4, 'the bound is used up', facts)
  end
end

vim.o.selection = 'inclusive'
for _ = 1, 1000 do
  local lines = fill(PIECES)
  local region, keys = choose(regions.BLOCK, true)
  local got = read(region, UNBOUNDED)
  vim.cmd('normal! y')
  local rows = fn.getreginfo('"').regcontents
  local left = math.min(fn.virtcol("'<", true)[1], fn.virtcol("'>", true)[1])
  for i in ipairs(rows) do
    -- A yank pads the lines that end before the block starts.
    rows[i] = fn.virtcol({ region.from[2] + i - 1, '$' }) > left and rows[i] or ''
  end
  local wanted = joined(rows)
  local facts = { lines = lines, keys = keys, wanted = wanted, got = got }
  expect(got == wanted, 'a block taken to the line ends is what a yank gives', facts)
end
