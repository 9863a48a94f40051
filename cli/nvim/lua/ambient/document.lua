-- One buffer as one window shows it. It remembers what it has sent, and sends what differs.

require('ambient.interpreted')()

local batch = require('ambient.batch')
local diagnostics = require('ambient.diagnostics')
local lines = require('ambient.lines')

local api, fn, encode = vim.api, vim.fn, vim.json.encode

-- A tall window of ordinary code fits. Closed folds and very long lines don't.
---@type ambient.Bound
local VIEW = { bytes = 8000, lines = 200 }
---@type ambient.Bound
local LINE = { bytes = 1000, lines = 1 }

local DESCRIPTION = '%s,"attributes":{"filetype":%s,"modified":%s,"lines":%d'
local CURSOR = '%s,"cursor":{"line":%d,"column":%d}'
local IN_BACKGROUND = CURSOR .. '}'
local ON_SCREEN = CURSOR .. ',"visible_lines":{"first":%d,"last":%d}}'

---@class ambient.Excerpt
---@field id string
---@field subrole string
---@field bound ambient.Bound
---@field tick? integer Nil while it is not in the tree.
---@field first? integer
---@field last? integer

---@class ambient.Document
---@field id string
---@field buf integer
---@field name string The buffer's name. Under another, it is another document.
---@field title string
---@field folder string
---@field described? integer The `changedtick` of `description`. Nil has it made again.
---@field private description string The members that only an edit or an option changes.
---@field private modified boolean
---@field private scope { buf: integer }
---@field private pane string
---@field private win integer
---@field private identity string The members that never change, as JSON.
---@field private fields? string
---@field private line ambient.Excerpt
---@field private view ambient.Excerpt
---@field private selection? ambient.Selection
---@field private all? ambient.Diagnostics Nil has them read again.
---@field private nearby ambient.Diagnostic[] Those of `nearby_line` at `nearby_tick`.
---@field private nearby_line? integer
---@field private nearby_tick? integer
---@field private diagnostics table<ambient.Diagnostic, { id: string, lnum: integer?, col: integer? }> As sent.
local Document = {}
Document.__index = Document

---@param pane string The id of its parent.
---@param win integer
---@param buf integer
---@return ambient.Document
function Document.new(pane, win, buf)
  local name = api.nvim_buf_get_name(buf)
  local is_file = fn.isabsolutepath(name) == 1 and not name:find('://', 1, true)
  local title = name == '' and '[No Name]' or fn.fnamemodify(name, ':t')
  local url = is_file and ',"url":' .. encode(vim.uri_from_fname(name)) or ''
  return setmetatable({
    id = batch.mint('doc'),
    pane = pane,
    win = win,
    buf = buf,
    scope = { buf = buf },
    name = name,
    title = title,
    folder = is_file and fn.fnamemodify(name, ':~:h') or '',
    identity = '"role":"Document","title":' .. encode(title) .. url,
    line = { id = batch.mint('line'), subrole = 'cursor-line', bound = LINE },
    view = { id = batch.mint('view'), subrole = 'visible-lines', bound = VIEW },
    nearby = {},
    diagnostics = {},
  }, Document)
end

---@private
---@param excerpt ambient.Excerpt
---@param tick integer? Nil takes it out of the tree.
---@param first integer
---@param last integer
function Document:send_excerpt(excerpt, tick, first, last)
  if not tick then
    if excerpt.tick then
      batch.remove(excerpt.id)
    end
  elseif tick ~= excerpt.tick or first ~= excerpt.first or last ~= excerpt.last then
    local text, cut = lines.span(self.buf, first, 0, last, nil, excerpt.bound)
    local fields = '"role":"Text","subrole":"' .. excerpt.subrole .. '"'
    batch.set(self.id, excerpt.id, cut and fields .. ',"attributes":{"cut":true}' or fields, text)
  end
  excerpt.tick, excerpt.first, excerpt.last = tick, first, last
end

---@private
---@param line integer? Nil takes them all out of the tree.
---@param offset integer
---@param tick integer
function Document:send_diagnostics(line, offset, tick)
  if not line then
    self.all, self.nearby = nil, {}
  elseif not self.all or line ~= self.nearby_line or tick ~= self.nearby_tick then
    self.all = self.all or diagnostics.of(self.buf)
    self.nearby = diagnostics.on_line(self.all, self.buf, line)
    self.nearby_line, self.nearby_tick = line, tick
  end
  if not self.nearby[1] and not next(self.diagnostics) then
    return
  end
  local under = diagnostics.under(self.nearby, line or 0, offset)
  for diagnostic, sent in pairs(self.diagnostics) do
    if not under[diagnostic] then
      batch.remove(sent.id)
      self.diagnostics[diagnostic] = nil
    end
  end
  for _, diagnostic in ipairs(self.nearby) do
    local sent = under[diagnostic] and (self.diagnostics[diagnostic] or { id = batch.mint('diag') })
    if sent and (sent.lnum ~= diagnostic.lnum or sent.col ~= diagnostic.col) then
      self.diagnostics[diagnostic], sent.lnum, sent.col = sent, diagnostic.lnum, diagnostic.col
      batch.set(self.id, sent.id, diagnostics.element(diagnostic))
    end
  end
end

---@private
---@param selection ambient.Selection?
function Document:send_selection(selection)
  local sent = self.selection
  if sent and not (selection and selection.id == sent.id) then
    batch.remove(sent.id)
  end
  if selection and selection ~= sent then
    batch.set(self.id, selection.id, selection.fields, selection.text)
  end
  self.selection = selection
end

---@param win integer
---@return integer first
---@return integer last
local function visible_range(win)
  local first, last
  if win == api.nvim_get_current_win() then
    -- Naming the window would have Neovim search every tab for it.
    first, last = fn.line('w0'), fn.line('w$')
  else
    first, last = fn.line('w0', win), fn.line('w$', win)
  end
  return first, math.max(first, last)
end

---@return boolean
function Document:has_scrolled()
  local first, last = visible_range(self.win)
  return first ~= self.view.first or last ~= self.view.last
end

function Document:diagnostics_changed()
  self.all = nil
end

--- Adds what has changed to the batch.
---@param on_screen boolean In a background tab or a hidden float, a document goes without its text.
---@param selection ambient.Selection?
function Document:send(on_screen, selection)
  local win, buf = self.win, self.buf
  local cursor = api.nvim_win_get_cursor(win)
  local first, last = 0, 0
  if on_screen then
    first, last = visible_range(win)
  end
  local tick = api.nvim_buf_get_changedtick(buf)
  -- An option such as 'fileformat' changes it with no edit, and inside an autocommand with no event.
  local modified = api.nvim_get_option_value('modified', self.scope)
  if tick ~= self.described or modified ~= self.modified then
    self.described, self.modified = tick, modified
    self.description = DESCRIPTION:format(
      self.identity,
      encode(api.nvim_get_option_value('filetype', self.scope)),
      modified,
      api.nvim_buf_line_count(buf)
    )
  end
  local fields = (on_screen and ON_SCREEN or IN_BACKGROUND):format(
    self.description,
    cursor[1],
    cursor[2] + 1,
    first,
    last
  )
  if fields ~= self.fields then
    self.fields = fields
    batch.set(self.pane, self.id, fields)
  end

  -- A selection that fills its bound is text enough from one document.
  local shown = on_screen and not (selection and selection.cut) and tick or nil
  self:send_excerpt(self.line, shown, cursor[1], cursor[1])
  self:send_excerpt(self.view, shown, first, last)
  self:send_diagnostics(on_screen and cursor[1] or nil, cursor[2], tick)
  self:send_selection(selection)
end

--- What to say of it under its title.
---@return string
function Document:detail()
  return self.selection and self.selection.summary or self.folder
end

return Document
