scriptencoding utf-8
" The chat and thinking panels. bridges/vim/render.py puts the marks at the starts of lines.
if exists('b:current_syntax')
  finish
endif

if piact#option('markdown')
  syntax match PiactHeading /^#\{1,6} .*/
  syntax match PiactQuote /^\s*> .*/
  syntax match PiactList /^\s*\%([-*+]\|\d\+[.)]\) /
  syntax match PiactItalic /\*\@1<!\*[^* ][^*]*\*\|\<_[^_ ][^_]*_\>/
  syntax region PiactBold matchgroup=PiactFence start=/\w\@1<!\*\*\ze[^* ]/ end=/ \@1<!\*\*/ oneline concealends
        \ contains=PiactCode
  syntax match PiactLink /\[[^][]\+\]([^() ]\+)\|https\=:\/\/[^ )>]\+/
  syntax region PiactCode matchgroup=PiactFence start=/`\@1<!`\ze[^`]/ end=/`/ oneline concealends
  syntax region PiactCodeBlock matchgroup=PiactFence start=/^\s*\z(`\{3,}\)\s*[^` ][^`]*$/
        \ start=/^\s*\z(\~\{3,}\)\s*[^~ ].*/ end=/^\s*\z1[`~]*\s*$/
  let b:piact_fences = {}
endif

syntax region PiactHint matchgroup=PiactTitle start=/\%^pi \%(chat\|companion\).*/ end=/^$/
syntax region PiactPrompt matchgroup=PiactPromptMark start=/^❯/ end=/^$/ contains=PiactAttachment
syntax match PiactAttachment /^  ⧉ .*/ contained
syntax region piactToolCall start=/^  ⚙ / end=/^$/
      \ contains=PiactTool,PiactDone,PiactFailed,PiactOutput,PiactDiffContext,PiactDiffAdded,PiactDiffRemoved
syntax match PiactTool /^  ⚙ \S\+/ contained
syntax match PiactDone /^  ✓ .*/ contained
syntax match PiactFailed /^  ✗ .*/ contained
syntax match PiactDiffContext /^    [ …].*/ contained
syntax match PiactDiffAdded /^    +.*/ contained
syntax match PiactDiffRemoved /^    -.*/ contained
syntax match PiactOutput /^    │.*/ contained
syntax region PiactInfo start=/^[ℹ↻↳]/ end=/^$/
syntax region PiactWarning start=/^[⚠⏱]/ end=/^$/
syntax region PiactError start=/^⛔/ end=/^$/
syntax match PiactWorking /^⏳.*/
syntax match PiactThinking /^┊.*/
syntax match PiactWidget /^▏.*/
syntax match PiactQuestion /^[┏┗].*\|^┃/
syntax match PiactTurn /^──── .*/

" Older Vims have no standard group for these, but many colour schemes have the diff syntax's.
let s:added = filter(['Added', 'diffAdded'], 'hlexists(v:val)') + ['Type']
let s:removed = filter(['Removed', 'diffRemoved'], 'hlexists(v:val)') + ['WarningMsg']
for [s:group, s:standard] in items({
      \ 'Title': 'Title', 'Hint': 'Comment', 'PromptMark': 'Special', 'Prompt': 'Identifier',
      \ 'Attachment': 'Comment', 'Tool': 'Function', 'Done': 'PiactDiffAdded', 'Failed': 'PiactDiffRemoved',
      \ 'Output': 'Comment', 'DiffContext': 'Comment', 'DiffAdded': s:added[0],
      \ 'DiffRemoved': s:removed[0], 'Info': 'Comment',
      \ 'Warning': 'WarningMsg', 'Error': 'ErrorMsg', 'Working': 'Special', 'Thinking': 'Comment',
      \ 'Widget': 'Constant', 'Question': 'Question', 'Toast': 'Pmenu', 'Turn': 'Special', 'Heading': 'Title',
      \ 'Quote': 'Comment', 'List': 'Special', 'Link': 'Underlined', 'Code': 'String', 'CodeBlock': 'String',
      \ 'Fence': 'Comment'})
  execute 'highlight default link Piact' . s:group s:standard
endfor
" No standard group means just bold or italic.
highlight default PiactBold term=bold cterm=bold gui=bold
highlight default PiactItalic term=italic cterm=italic gui=italic

let b:current_syntax = 'piact'
call piact#fences#sync()
if exists('b:piact')
  call piact#fences#highlight()
endif
