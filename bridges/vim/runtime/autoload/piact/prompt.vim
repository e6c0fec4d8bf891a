scriptencoding utf-8
" The prompt at the bottom of a chat, and the guard on the transcript above it.

let s:MARK = '❯ '
let s:paste_end = -1

" Sets up the current buffer.
function! piact#prompt#attach() abort
  inoremap <buffer> <expr> <Plug>(piact-submit) <SID>enter()
  nnoremap <buffer> <Plug>(piact-submit) <Cmd>call <SID>enter_normal()<CR>
  inoremap <buffer> <Plug>(piact-newline) <CR>
  inoremap <buffer> <Plug>(piact-older) <Cmd>call <SID>recall(1)<CR>
  inoremap <buffer> <Plug>(piact-newer) <Cmd>call <SID>recall(-1)<CR>
  nnoremap <buffer> <Plug>(piact-fold) <Cmd>call <SID>point('fold')<CR>
  for [modes, keys, action] in [['in', '<CR>', 'submit'], ['i', '<C-j>', 'newline'], ['i', '<C-CR>', 'newline'],
        \ ['i', '<S-CR>', 'newline'], ['in', '<C-c>', 'abort'], ['in', '<C-a>', 'answer'],
        \ ['n', '<Tab>', 'fold'], ['n', 'za', 'fold']]
    for mode in split(modes, '\zs')
      execute printf('%smap <buffer> %s <Plug>(piact-%s)', mode, keys, action)
    endfor
  endfor
  inoremap <buffer> <expr> <Up> <SID>on(len(b:piact.lines) + 1) ? '<Plug>(piact-older)' : '<Up>'
  inoremap <buffer> <expr> <Down> <SID>on(line('$')) ? '<Plug>(piact-newer)' : '<Down>'
  inoremap <buffer> <expr> <Tab> pumvisible() ? '<C-n>' : piact#complete#start() < 0 ? '<Tab>' : '<C-x><C-o>'
  for keys in ['<BS>', '<C-h>', '<C-w>', '<C-u>']
    execute printf('inoremap <buffer> <expr> %s <SID>at_start() ? "" : "%s"', keys, keys)
  endfor
  setlocal omnifunc=piact#complete#omni
  if exists('+autocomplete')  " its menu of words would take <Tab>, and hold up the transcript
    setlocal noautocomplete
  endif
  augroup piact_prompt
    autocmd! * <buffer>
    autocmd TextChanged,TextChangedI,TextChangedP,BufLeave <buffer> call piact#prompt#guard(b:piact)
    autocmd InsertLeave <buffer> call piact#prompt#guard(b:piact, 1)
    autocmd InsertEnter <buffer> call s:insert_entered()
    " No CursorMovedI comes between keys that arrive together. And with no InsertCharPre, Vim would run <expr>
    " mappings before it has inserted the keys that came just ahead.
    autocmd InsertCharPre <buffer> call s:leave_mark()
    autocmd CursorMovedI <buffer> call s:moved()
  augroup END
endfunction

function! piact#prompt#lines(panel) abort
  return [s:MARK . a:panel.draft[0]] + a:panel.draft[1:]
endfunction

function! piact#prompt#focus(chat) abort
  if win_gotoid(piact#buffer#window(a:chat.chat))
    call cursor(line('$'), 1)
    startinsert!
  endif
endfunction

" Note the draft, if the transcript above it is whole. Returns whether it is.
function! piact#prompt#remember(panel, thorough = 1) abort
  let [buffer, size] = [a:panel.buffer, len(a:panel.lines)]
  let typed = getbufline(buffer, size + 1, '$')
  if a:thorough ? getbufline(buffer, 1, size) !=# a:panel.lines : stridx(get(typed, 0, ''), s:MARK) != 0
    return 0
  endif
  let a:panel.draft = empty(typed) ? [''] : typed
  let marked = max([0, match(typed, '^❯')])
  let a:panel.draft[marked] = substitute(a:panel.draft[marked], '^❯ \=', '', '')
  return 1
endfunction

" Undo any change to the transcript. Typing stays in the prompt, so a keystroke needs only a glance.
function! piact#prompt#guard(panel, thorough = 0) abort
  let [buffer, size] = [a:panel.buffer, len(a:panel.lines)]
  let tick = getbufvar(buffer, 'changedtick')
  if tick == a:panel.tick && !a:thorough
    return
  endif
  let typing = !a:thorough && mode() ==# 'i' && bufnr() == buffer && line('.') > size
  if !(typing && piact#prompt#remember(a:panel, 0)) && !piact#prompt#remember(a:panel)
    let view = winsaveview()
    call piact#buffer#restore(a:panel)
    call winrestview(view)
    if mode() ==# 'i' && bufnr() == buffer
      call cursor(line('$'), v:maxcol)
    endif
    return
  endif
  let [typed, mended] = [getbufline(buffer, size + 1, '$'), piact#prompt#lines(a:panel)]
  if typed !=# mended
    let column = col('.') + len(mended[0]) - len(get(typed, 0, ''))
    call piact#buffer#write(a:panel, size, len(typed), mended)
    if bufnr() == buffer && line('.') <= size + 1
      call cursor(size + 1, max([column, len(s:MARK) + 1]))
    endif
  endif
  let a:panel.tick = getbufvar(buffer, 'changedtick')
endfunction

function! s:insert_entered() abort
  call piact#prompt#guard(b:piact, 1)
  let v:char = 'keep the cursor where this puts it'
  if line('.') <= len(b:piact.lines)
    call cursor(line('$'), v:maxcol)
  elseif s:at_start()
    call cursor(0, len(s:MARK) + 1)
  else
    let v:char = ''
  endif
endfunction

function! s:moved() abort
  call piact#prompt#guard(b:piact)
  if line('.') <= len(b:piact.lines)
    stopinsert
  endif
  call s:leave_mark()
endfunction

function! s:leave_mark() abort
  if s:at_start() && stridx(getline('.'), s:MARK) == 0
    call cursor(0, len(s:MARK) + 1)
  endif
endfunction

function! s:at_start() abort
  return line('.') == len(b:piact.lines) + 1 && col('.') <= len(s:MARK) + 1
endfunction

function! s:on(line) abort
  return line('.') == a:line && !pumvisible()
endfunction

" Where a terminal does not mark pastes, a line break shows that it is one by the text right behind it.
function! s:enter() abort
  if pumvisible() && complete_info(['selected']).selected >= 0
    return "\<C-y>"
  endif
  let next = getchar(1)
  let pasting = type(next) == v:t_number && next != 0x80 && (next >= 32 || index([9, 10, 13], next) >= 0)
  " The last break of a paste has nothing behind it. It comes before the editor has had time for a timer.
  if pasting || !empty(timer_info(s:paste_end))
    call timer_stop(s:paste_end)
    let s:paste_end = timer_start(50, {-> 0})
    return "\<CR>"
  endif
  return (pumvisible() ? "\<C-e>" : '') . "\<Cmd>call piact#prompt#submit()\<CR>"
endfunction

function! s:enter_normal() abort
  if line('.') > len(b:piact.lines)
    call piact#prompt#submit()
  elseif getline('.') =~# '^[┏┃┗]' && !empty(piact#chat#current().question)
    PiAnswer
  else
    call s:point('jump')
  endif
endfunction

function! s:point(do) abort
  call piact#chat#request(piact#chat#current(), a:do, {'line': line('.'), 'column': charcol('.') - 1})
endfunction

function! piact#prompt#submit() abort
  let panel = b:piact
  call piact#prompt#guard(panel, 1)
  let text = join(panel.draft, "\n")
  if trim(text) !=# ''
    call s:set(panel, [''])
    call piact#prompt#send(piact#chat#current(), text, [])
  endif
endfunction

function! piact#prompt#send(chat, text, range) abort
  let text = substitute(substitute(a:text, '\r\n\=', "\n", 'g'), '^\%(\s*\n\)\+\|\%ufeff\|[ \t\n]\+$', '', 'g')
  if !piact#context#settle(a:chat, text)
    return piact#prompt#add(a:chat.chat, text)
  endif
  let a:chat.history = filter(a:chat.history, {_, old -> old !=# text}) + (text ==# '' ? [] : [text])
  let a:chat.recalled = []
  for window in filter(win_findbuf(a:chat.chat.buffer), 'v:val != win_getid()')
    call win_execute(window, 'call piact#buffer#scroll(1)')
  endfor
  call piact#chat#request(a:chat, 'send', {'text': text, 'gathered': piact#context#gather(a:chat, text, a:range)})
endfunction

" Text for the prompt goes after whatever is there.
function! piact#prompt#add(panel, text) abort
  if bufloaded(a:panel.buffer)
    call piact#prompt#guard(a:panel)
  endif
  let empty = a:panel.draft ==# ['']
  call s:set(a:panel, (empty ? [] : a:panel.draft) + split(a:text, '\r\=\n', 1), empty)
endfunction

function! s:set(panel, draft, move = 1) abort
  if bufloaded(a:panel.buffer)
    let lines = piact#prompt#lines({'draft': a:draft})
    call piact#buffer#write(a:panel, len(a:panel.lines), len(a:panel.draft), lines)
    if a:move && bufnr() == a:panel.buffer && line('.') > len(a:panel.lines)
      call cursor(line('$'), v:maxcol)
    endif
  endif
  let a:panel.draft = a:draft
endfunction

" Step through earlier prompts. `recalled` is a stack of the drafts that were stepped over.
function! s:recall(step) abort
  let chat = piact#chat#current()
  call piact#prompt#guard(chat.chat)
  if a:step > 0 && len(chat.recalled) < len(chat.history)
    call add(chat.recalled, chat.chat.draft)
    call s:set(chat.chat, split(chat.history[-len(chat.recalled)], "\n", 1))
  elseif a:step < 0 && !empty(chat.recalled)
    call s:set(chat.chat, remove(chat.recalled, -1))
  endif
endfunction
